"""Hierarchical alternating least squares: exact descent on one row of a factor at a time."""

import numpy as np

from eigengate.factor.matrix import Matrix

_BLOCK = 8


def hals_step(F: Matrix, gram: Matrix, cross: Matrix) -> None:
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
    for first in range(0, k, _BLOCK):
        rows = slice(first, first + _BLOCK)
        np.subtract(cross[rows], outer[rows] @ F, out=F[rows])
        for j in range(first, min(first + _BLOCK, k)):
            np.maximum(np.dot(local[j, first : j + 1], F[first : j + 1]), zeros, out=F[j])
