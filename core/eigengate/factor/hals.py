"""Hierarchical alternating least squares: exact descent on one row of a factor at a time."""

import numpy as np

from eigengate.factor.matrix import Matrix

_BLOCK = 8


def hals_step(F: Matrix, gram: Matrix, cross: Matrix, sweeps: int) -> None:
    """Lower |Y - AF| over F ≥ 0 (k x n) in place, given gram = AᵀA and cross = AᵀY.

    Row j becomes max(0, cross_j - Σ_{i≠j} gram_ji F_i) / gram_jj. What a block of rows owes to
    rows already settled or not yet visited is one matrix product; only the rest goes row by row.
    """
    k, n = F.shape
    diagonal = gram.diagonal()
    # A row whose column of A is zero has no effect. It keeps its value, so that A can recover.
    idle = diagonal <= np.finfo(F.dtype).tiny
    inverse = 1 / np.where(idle, 1, diagonal)
    blocks = np.arange(k) // _BLOCK
    within = (blocks[:, None] == blocks) & np.tri(k, dtype=bool)
    outer = np.where(within, 0, gram)
    np.fill_diagonal(outer, -1.0 * idle)
    local = gram * -inverse[:, None]
    np.fill_diagonal(local, inverse)
    zeros = np.zeros(n, F.dtype)
    # On a small matrix, slicing costs as much as the arithmetic, so the sweeps share their views.
    views = [(local[j, j - j % _BLOCK : j + 1], F[j - j % _BLOCK : j + 1], F[j]) for j in range(k)]
    for first in list(range(0, k, _BLOCK)) * sweeps:
        rows = slice(first, first + _BLOCK)
        np.subtract(cross[rows], outer[rows] @ F, out=F[rows])
        for weights, so_far, row in views[rows]:
            np.maximum(weights.dot(so_far), zeros, out=row)
