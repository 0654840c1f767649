"""The SVD by Jacobi's method, which gives singular vectors as a list of plane rotations.

The method starts from the cosines, which are close to the singular vectors of most pictures. So a
few rotations reach a loose tolerance, and rounded angles still give an orthonormal basis.
"""

import math
from typing import NamedTuple

import numpy as np

from eigengate.factor.codec.exact import Floats

MAX_ROTATIONS = 255


class Rotation(NamedTuple):
    """Turns vector `i` towards vector `j`, by the angle whose tangent is `slope` / 32."""

    i: int
    j: int
    slope: int


def jacobi(gram: Floats, tolerance: float) -> list[Rotation]:
    """Rotate the most correlated pair in `gram` until no correlation is past `tolerance`."""
    gram, rotations = gram.copy(), list[Rotation]()
    above = np.triu(np.ones(gram.shape), 1)
    while len(rotations) < MAX_ROTATIONS:
        shared = above * gram**2 / np.outer(gram.diagonal(), gram.diagonal())
        i, j = divmod(int(shared.argmax()), len(gram))
        if shared[i, j] <= tolerance**2:
            break
        gap = gram[i, i] - gram[j, j]
        angle = math.atan2(2 * gram[i, j] * math.copysign(1, gap), abs(gap)) / 2
        if slope := min(round(32 * math.tan(angle)), 31):
            rotations.append(Rotation(i, j, slope))
            _turn(gram, rotations[-1])
            _turn(gram.T, rotations[-1])
        else:
            above[i, j] = 0
    return rotations


def rotated(vectors: Floats, rotations: list[Rotation]) -> Floats:
    """The columns of `vectors` after all the rotations, rounded to integers."""
    rows = vectors.T.copy()
    for rotation in rotations:
        _turn(rows, rotation)
    return np.rint(rows.T)


def _turn(rows: Floats, rotation: Rotation) -> None:
    i, j, slope = rotation
    length = math.sqrt(1024 + slope**2)
    a, b = rows[i], rows[j]
    rows[i], rows[j] = (32 * a + slope * b) / length, (32 * b - slope * a) / length
