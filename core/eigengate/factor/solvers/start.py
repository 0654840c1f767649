"""Where an NMF begins: its first factors, and the stand-ins for X that it fits on the way.

Signed parts of singular vectors, corrected on a low-rank sketch, follow Atif, Qazi and Gillis,
"Improved SVD-based initialization for nonnegative matrix factorization using low-rank
correction", Pattern Recognition Letters, 2019.
"""

from dataclasses import dataclass

import numpy as np

from eigengate.factor.matrix import Matrix, Operand, inner
from eigengate.factor.solvers.target import Target
from eigengate.factor.sparse import Sparse
from eigengate.factor.svd import SVDResult, truncated_svd

# An NMF lies almost wholly in the span of twice as many singular vectors.
_SKETCH_RANKS = 2
# H is well determined by a sample of the rows, if there are many for each of its own.
_ROWS_PER_RANK, _FEWEST_ROWS = 20, 1500


@dataclass(frozen=True)
class Start:
    """Wᵀ and H for the first of the stand-ins, which come cheapest first, or else for X."""

    Wt: Matrix
    H: Matrix
    stand_ins: tuple[Target, ...] = ()


def cold_start(X: Operand, rank: int, *, sketches: bool) -> Start:
    """Begin from the SVD of a non-zero X that has at least as many rows as columns."""
    m, n = X.shape
    if rank == n:
        return Start(X[:].T, np.eye(n, dtype=X.dtype))
    if isinstance(X, Sparse):  # It is no dearer to fit than a sketch would be.
        return Start(*_signed_parts(truncated_svd(X, rank // 2 + 1), rank))
    svd = truncated_svd(X, min(_SKETCH_RANKS * rank, n))
    Wt, H = _signed_parts(svd, rank)
    if not sketches:
        return Start(Wt, H)
    sketch = Target(svd.s[:, None] * svd.Vt, svd.total, svd.U)
    stand_ins = (sketch,) if len(svd.s) * (m + n) < m * n else ()

    count = max(_ROWS_PER_RANK * rank, _FEWEST_ROWS)
    if 2 * count <= m:
        rows = np.sort(np.random.default_rng(0).choice(m, count, replace=False))
        sampled = X[rows]
        if total := inner(sampled, sampled):
            return Start(Wt[:, rows], H, (Target(sketch.values, total, svd.U[rows]), *stand_ins))
    return Start(Wt, H, stand_ins)


def warm_start(X: Operand, Wt: Matrix, H: Matrix) -> Start:
    """Begin from given factors. A part that is zero in both could never move, so it is redrawn."""
    dead = ~(Wt.any(axis=1, keepdims=True) | H.any(axis=1, keepdims=True))
    if dead.any():
        Wt_fresh, H_fresh = _signed_parts(truncated_svd(X, len(H)), len(H))
        Wt, H = np.where(dead, Wt_fresh, Wt), np.where(dead, H_fresh, H)
    return Start(Wt, H)


def _signed_parts(svd: SVDResult, rank: int) -> tuple[Matrix, Matrix]:
    """Wᵀ and H: the first singular pair, then the positive and negative part of each next one."""
    parts = np.arange(1, rank + 1)
    pairs = parts // 2 % len(svd.s)
    weights = (np.sqrt(svd.s[pairs]) * (-1) ** parts).astype(svd.s.dtype)[:, None]
    Wt, H = svd.U.T[pairs] * weights, svd.Vt[pairs] * weights
    Wt[0], H[0] = np.abs(Wt[0]), np.abs(H[0])
    return np.maximum(Wt, 0), np.maximum(H, 0)
