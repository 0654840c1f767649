"""Depth from motion: whether views of one face, in the order of time, show a head or a sheet.

Any strip of a picture maps onto itself in another view by a nearly affine warp, whatever hides the
rest. A turning head fits such a warp ever less, in every strip. Noise, blur and flicker spoil the
fit too, but they do not add up with time. A change of picture does it all in one step.
"""

import functools
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from eigengate.vision.extractor import Vector
from eigengate.vision.face import FaceCrop
from eigengate.vision.finding.alignment import Points, grey, mapped, resized, warp
from eigengate.vision.liveness.strips import IS_ACROSS, Strips

# The eyes and the mouth's corners in a square of 64 pixels.
_ALIGNED = np.array([(24, 28), (40, 28), (25.5, 45.5), (38.5, 45.5)])


@dataclass(frozen=True)
class _Band:
    """The detail between two Gaussians' widths, and the correlations that simulated prints reach in
    some strip: between the `ends` of a movement, and over half of it, `across` and `down` the face.

    A strip down a face that turns aside is nearly a sheet too, so it must fit better to count.
    """

    widths: tuple[float, float]
    ends: float
    across: float
    down: float


# Blur leaves the coarse one alone.
_FINE, _COARSE = _Band((0.7, 2.5), 0.92, 0.96, 0.98), _Band((1.2, 3.5), 0.96, 0.98, 0.99)


def turns(faces: Sequence[FaceCrop]) -> Iterator[tuple[int, int, int]]:
    """The places of each three views that show depth, the widest apart first. In them

    - the nose has moved against the eyes and the mouth, by 3% of the distance between the eyes,
    - the first and last fit each other worse than the second, in three quarters of the strips,
    - no two show the same picture in any strip,
    - and if a strip fits hardly at all, as behind a hand, the nose moves on in both halves.
    """
    views = [_aligned(face) for face in faces]
    strips = functools.cache(lambda at, band: Strips(views[at][0], *band.widths))
    fit = functools.cache(lambda i, j, band: strips(i, band).correlations(strips(j, band)))

    def repeats(a: int, b: int, c: int, band: _Band) -> bool:
        limits = np.where(IS_ACROSS, band.across, band.down)
        halves = (fit(*pair, band) >= limits for pair in ((a, b), (b, c)))
        return bool(fit(a, c, band).max() >= band.ends or any(map(np.any, halves)))

    def drift(a: int, b: int, c: int) -> float:
        lost = np.minimum(fit(a, b, _FINE), fit(b, c, _FINE)) - fit(a, c, _FINE)
        return float(np.sort(lost)[2:4].mean())  # The lower quartile.

    def is_steady(a: int, b: int, c: int) -> bool:
        way = views[c][1] - views[a][1]
        half = (views[b][1] - views[a][1]) @ way / (length := np.linalg.norm(way))
        worst = min(fit(a, b, _FINE).min(), fit(b, c, _FINE).min())
        return bool(worst >= 0.45 or 0.25 <= half <= length - 0.25)

    for a, b, c in sorted(itertools.combinations(range(len(views)), 3), key=lambda x: x[0] - x[2]):
        if (
            np.linalg.norm(views[a][1] - views[c][1]) >= 0.5
            and not repeats(a, b, c, _FINE)
            and drift(a, b, c) >= 0.03
            and is_steady(a, b, c)
            and not repeats(a, b, c, _COARSE)
        ):
            yield a, b, c


def _aligned(face: FaceCrop) -> tuple[Vector, Points]:
    """The logarithms of the face's grey levels, which light only shifts, and its nose."""
    assert face.landmarks is not None
    known = np.column_stack([face.landmarks[[0, 1, 3, 4]], np.ones(4)])
    affine = np.asarray(np.linalg.lstsq(known, _ALIGNED)[0].T, float)
    square = resized(warp(grey(face.crop), 2 * affine, (128, 128), extend=True), (64, 64))
    return np.log(square + np.float32(8)), mapped(face.landmarks[2], affine)
