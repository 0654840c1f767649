"""Depth from motion: whether views of one face, in the order of time, show a head or a sheet.

Any strip of a picture maps onto itself in another view by a nearly affine warp, whatever hides the
rest. A turning head fits such a warp ever less, in every strip. Noise, blur and flicker spoil the
fit too, but they do not add up with time. A change of picture does it all in one step.
"""

import functools
import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from eigengate.vision.extractor import Vector
from eigengate.vision.face import FaceCrop
from eigengate.vision.finding.alignment import Points, grey, mapped, resized, warp
from eigengate.vision.liveness.strips import Strips

# The eyes and the mouth's corners in a square of 64 pixels.
_ALIGNED = np.array([(24, 28), (40, 28), (25.5, 45.5), (38.5, 45.5)])
# A fine band of detail, and a coarse one that blur leaves alone: the widths of two Gaussians, and
# the correlation that simulated prints reach in some strip.
_BANDS = (0.7, 2.5, 0.96), (1.2, 3.5, 0.98)


def turns(faces: Sequence[FaceCrop]) -> Iterator[tuple[int, int, int]]:
    """The places of each three views that show depth, the widest apart first. In them

    - the nose has moved against the eyes and the mouth, by 3% of the distance between the eyes,
    - the first and last fit each other worse than the second, at best and in most strips,
    - and no two show the same picture in any strip.
    """
    views = [_aligned(face) for face in faces]
    strips = functools.cache(lambda at, band: Strips(views[at][0], *band[:2]))
    fit = functools.cache(lambda i, j, band: strips(i, band).correlations(strips(j, band)))
    for a, b, c in sorted(itertools.combinations(range(len(views)), 3), key=lambda x: x[0] - x[2]):
        if np.linalg.norm(views[a][1] - views[c][1]) < 0.5:
            continue
        pairs = (a, b), (b, c), (a, c)
        first, second, whole = (fit(*pair, _BANDS[0]) for pair in pairs)
        drift = np.sort(np.minimum(first, second) - whole)[2:4].mean()  # The lower quartile.
        if drift < 0.03 or whole.max() > min(first.max(), second.max()):
            continue
        if all(fit(*pair, band).max() < band[2] for band in _BANDS for pair in pairs):
            yield a, b, c


def _aligned(face: FaceCrop) -> tuple[Vector, Points]:
    """The logarithms of the face's grey levels, which light only shifts, and its nose."""
    assert face.landmarks is not None
    known = np.column_stack([face.landmarks[[0, 1, 3, 4]], np.ones(4)])
    affine = np.asarray(np.linalg.lstsq(known, _ALIGNED)[0].T, float)
    square = resized(warp(grey(face.crop), 2 * affine, (128, 128), extend=True), (64, 64))
    return np.log(square + np.float32(8)), mapped(face.landmarks[2], affine)
