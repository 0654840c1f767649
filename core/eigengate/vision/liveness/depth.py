"""Depth from motion: whether views of one face, in the order of time, show a head or a sheet.

Any strip of a picture maps onto itself in another view by a nearly affine warp, whatever hides the
rest. A turning head fits such a warp ever less, in every strip. Noise, blur and flicker spoil the
fit too, but they do not add up with time. A change of picture does it all in one step.
"""

import functools
import itertools
from collections.abc import Iterator, Sequence
from contextlib import suppress

import cv2
import numpy as np

from eigengate.vision.extractor import Vector
from eigengate.vision.face import FaceCrop
from eigengate.vision.finding.alignment import Points, grey, mapped, resized, warp

# The eyes and the mouth's corners in a square of 64 pixels.
_ALIGNED = np.array([(24, 28), (40, 28), (25.5, 45.5), (38.5, 45.5)])
# Strips across and down the face, as left, top, width and height. A hand leaves some of them clear.
_STRIPS = [
    *((16, y, 32, 12) for y in (14, 20, 26, 32, 38, 43)),
    *((x, 19, 12, 32) for x in (14, 20, 26, 32, 38)),
]
# A fine band of detail, and a coarse one that blur leaves alone: the widths of two Gaussians, and
# the correlation that simulated prints reach in some strip.
_BANDS = (0.7, 2.5, 0.965), (1.2, 3.5, 0.975)


def turns(faces: Sequence[FaceCrop]) -> Iterator[tuple[int, int, int]]:
    """The places of each three views that show depth, the widest apart first. In them

    - the nose has moved against the eyes and the mouth, by 3% of the distance between the eyes,
    - the first and last fit each other worse than the second, at best and in most strips,
    - and no two show the same picture in any strip.
    """
    views = [_aligned(face) for face in faces]
    detail = functools.cache(lambda at, band: _detail(views[at][0], *band[:2]))

    @functools.cache
    def fit(i: int, j: int, band: tuple[float, float, float], affine: bool) -> Vector:
        return _correlations(detail(i, band), detail(j, band), affine=affine)

    def is_head(a: int, b: int, c: int, *, affine: bool) -> bool:
        pairs = (a, b), (b, c), (a, c)
        first, second, whole = (fit(*pair, _BANDS[0], affine) for pair in pairs)
        drift = np.sort(np.minimum(first, second) - whole)[2:4].mean()  # The lower quartile.
        if drift < 0.02 * affine or whole.max() > min(first.max(), second.max()):
            return False
        return all(fit(*pair, band, affine).max() < band[2] for band in _BANDS for pair in pairs)

    for a, b, c in sorted(itertools.combinations(range(len(views)), 3), key=lambda x: x[0] - x[2]):
        has_turned = np.linalg.norm(views[a][1] - views[c][1]) >= 0.5
        # Shifts alone are quick, and rule out most.
        if has_turned and is_head(a, b, c, affine=False) and is_head(a, b, c, affine=True):
            yield a, b, c


def _aligned(face: FaceCrop) -> tuple[Vector, Points]:
    """The logarithms of the face's grey levels, which light only shifts, and its nose."""
    assert face.landmarks is not None
    known = np.column_stack([face.landmarks[[0, 1, 3, 4]], np.ones(4)])
    affine = np.asarray(np.linalg.lstsq(known, _ALIGNED)[0].T, float)
    square = resized(warp(grey(face.crop), 2 * affine, (128, 128), extend=True), (64, 64))
    return np.log(square + np.float32(8)), mapped(face.landmarks[2], affine)


def _detail(levels: Vector, finest: float, coarsest: float) -> Vector:
    """One band, with its contrast evened out."""
    smooth = cv2.GaussianBlur(levels, (0, 0), finest)
    band = smooth - cv2.GaussianBlur(smooth, (0, 0), coarsest)
    contrast = np.sqrt(cv2.GaussianBlur(band * band, (0, 0), 4)) + 0.3 * band.std() + 1e-6
    return np.asarray(band / contrast, np.float32)


def _correlations(first: Vector, second: Vector, *, affine: bool) -> Vector:
    """Of each strip, once it is shifted to fit, and with `affine` also stretched and sheared."""
    found, reach, until = [], 5, (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 6, 1e-3)
    for x, y, width, height in _STRIPS:
        strip = first[y : y + height, x : x + width]
        around = second[y - reach : y + height + reach, x - reach : x + width + reach]
        _, best, _, (left, top) = cv2.minMaxLoc(
            cv2.matchTemplate(around, strip, cv2.TM_CCOEFF_NORMED)
        )
        if affine:
            start = np.array([(1, 0, left), (0, 1, top)], np.float32)
            with suppress(cv2.error):  # No warp improves on the shift.
                fit = cv2.findTransformECC(strip, around, start, cv2.MOTION_AFFINE, until, None, 1)  # type: ignore[call-overload]
                best = max(best, fit[0])
        found.append(best)
    return np.array(found, np.float32)
