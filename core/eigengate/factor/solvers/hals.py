"""Hierarchical alternating least squares: exact descent on one row of a factor at a time."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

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
    outer = np.where(_within_blocks(k), 0, gram)
    outer.flat[:: k + 1] = -1.0 * idle
    local = gram * -inverse[:, None]
    local.flat[:: k + 1] = inverse
    zeros = np.zeros(n, F.dtype)
    # On a small matrix, slicing costs as much as the arithmetic, so the sweeps share their views.
    views = [(local[j, j - j % _BLOCK : j + 1], F[j - j % _BLOCK : j + 1], F[j]) for j in range(k)]
    spans = (slice(first, first + _BLOCK) for first in range(0, k, _BLOCK))
    blocks = [(cross[rows], outer[rows], F[rows], views[rows]) for rows in spans]
    for wanted, coupling, block, block_views in blocks * sweeps:
        np.subtract(wanted, coupling @ F, out=block)
        for weights, so_far, row in block_views:
            np.maximum(weights.dot(so_far), zeros, out=row)


@lru_cache(maxsize=8)
def _within_blocks(k: int) -> NDArray[np.bool_]:
    """The lower triangle of each diagonal block of a k x k matrix."""
    blocks = np.arange(k) // _BLOCK
    within: NDArray[np.bool_] = (blocks[:, None] == blocks) & np.tri(k, dtype=bool)
    return within
