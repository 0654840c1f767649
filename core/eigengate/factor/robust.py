"""Coding by iteratively reweighted least squares (IRLS), to find what covers part of a sample.

Samples are rows here, as they are in recognition.
"""

import numpy as np
import scipy
from numpy.typing import NDArray

from eigengate.factor.matrix import Matrix

_SOLVED_ENTRIES = 1024
_ENTRIES_PER_UNKNOWN = 4
_ROUNDS = 6
_STEPS = 3
# A cover hides neighbouring entries together, so errors are averaged over runs of this length.
_SOLVED_RUN, _FULL_RUN = 5, 31
# Errors are measured against this quantile of them, which a cover of half the sample leaves clean.
_CLEAN = 0.3
# Relative squared errors: weight is halved, a tenth of the entries must pass for the rounds to go
# on, an entry is left out, an entry counts towards `_LEAST_COVER`.
_HALF_WEIGHT, _SUSPECT, _COVERED, _GROSS = 4, 9, 9, 16
_LEAST_COVER = 0.16


class RobustCoder:
    """Finds the entries of a sample that the orthonormal rows of `basis` (k, d) cannot explain."""

    def __init__(self, basis: Matrix) -> None:
        rank, size = basis.shape
        count = max(_SOLVED_ENTRIES, _ENTRIES_PER_UNKNOWN * rank)
        # Random, because a stride could fall in step with the width of a picture.
        self._entries = np.sort(np.random.default_rng(0).permutation(size)[:count])
        self._basis, self._solved = basis, basis.take(self._entries, axis=1)

    def covers(self, Z: Matrix, codings: Matrix) -> dict[int, NDArray[np.bool_]]:
        """For each row of Z (m, d) that has an outlying region, the (d,) entries of that region.

        `codings` (m, k) are the least-squares codings of Z.
        """
        rank, size = self._basis.shape
        if size < max(_SOLVED_ENTRIES, _ENTRIES_PER_UNKNOWN * rank):
            # Too little is left over to tell a cover from the sample.
            return {}
        rows, A = np.arange(len(Z)), self._solved
        z, C = Z.take(self._entries, axis=1), codings
        # An exact fit leaves rounding errors, whose sizes mean nothing.
        floor = 1e-4 * np.vecdot(z, z)[:, None] / z.shape[1] + 1e-20
        R = z - C @ A
        errors = _relative_errors(R, _SOLVED_RUN, floor)
        for _ in range(_ROUNDS):
            C = C + _weighted_step(A, R, 1 / (1 + (errors / _HALF_WEIGHT) ** 2))
            R = z - C @ A
            errors = _relative_errors(R, _SOLVED_RUN, floor)
            suspect = (errors > _SUSPECT).mean(axis=1) > 0.1
            if not suspect.any():
                return {}
            rows, z, C, R, errors, floor = (x[suspect] for x in (rows, z, C, R, errors, floor))
        errors = _relative_errors(Z[rows] - C @ self._basis, _FULL_RUN, floor)
        covered = (errors > _GROSS).mean(axis=1) > _LEAST_COVER
        return dict(zip(rows[covered].tolist(), errors[covered] > _COVERED, strict=True))


def _relative_errors(R: Matrix, run: int, floor: Matrix) -> Matrix:
    """Squared residuals, averaged over runs, as multiples of those in each row's clean part."""
    errors: Matrix = scipy.ndimage.uniform_filter1d(R * R, run, axis=1)
    nth = int(_CLEAN * R.shape[1])
    return errors / (np.partition(errors, nth, axis=1)[:, nth, None] + floor)


def _weighted_step(A: Matrix, R: Matrix, weights: Matrix) -> Matrix:
    """(m, k) towards the S that minimizes Σ weights · (R - S A)², by conjugate gradients.

    Every row has its own weights, so solving exactly would take a Gram matrix for each.
    """
    gradient = direction = (weights * R) @ A.T
    step, length = np.zeros_like(gradient), np.vecdot(gradient, gradient)[:, None]
    for _ in range(_STEPS):
        curved = (weights * (direction @ A)) @ A.T
        size = length / (np.vecdot(direction, curved)[:, None] + 1e-30)
        step, gradient = step + size * direction, gradient - size * curved
        before, length = length, np.vecdot(gradient, gradient)[:, None]
        direction = gradient + length / (before + 1e-30) * direction
    return step
