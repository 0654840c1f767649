"""Exact non-negative least squares by block principal pivoting.

Kim and Park, "Fast nonnegative matrix factorization: an active-set-like method and
comparisons", SIAM Journal on Scientific Computing, 2011.
"""

import math

import numpy as np
import scipy  # Loads `optimize`, a third of a second, only when it is used.
from numpy.typing import ArrayLike, NDArray

from eigengate.factor.errors import FactorError
from eigengate.factor.matrix import Matrix, as_matrix, check_finite, unit_gram

# Exchanges in a row that may fail to lower the count of broken conditions.
_PATIENCE = 3
# Entries in one stack of systems, few enough to stay in the cache.
_STACK = 2**16


def nnls(WtW: ArrayLike, WtX: ArrayLike, guess: ArrayLike | None = None) -> Matrix:
    """Return the H ≥ 0 that minimizes |X - WH|, given WᵀW (k x k) and WᵀX (k x n, or k).

    H has the shape and precision of WᵀX. If WᵀW is singular, it is one of the minimizers.
    A `guess` at H saves work if it has its zeros in about the right places.
    """
    gram = as_matrix(WtW, "WtW")
    targets = as_matrix(WtX, "WtX", may_be_vector=True)
    shape, targets = targets.shape, targets.reshape(len(targets), -1)
    if gram.shape != (len(targets),) * 2:
        raise FactorError(
            "SHAPE_MISMATCH", f"expected WtW of shape {(len(targets),) * 2}, got {gram.shape}"
        )
    if guess is not None and np.shape(guess) != shape:
        raise FactorError(
            "SHAPE_MISMATCH", f"expected a guess of shape {shape}, got {np.shape(guess)}"
        )
    check_finite(gram)
    check_finite(targets)
    # With unit columns in W, one tolerance serves every variable.
    G, scale = unit_gram(gram)
    B = np.multiply(targets.T, scale, order="C")
    unused = np.flatnonzero(scale == 0)
    G[unused, unused] = 1
    rounding = float(np.finfo(gram.dtype).eps)
    Ht, left = np.zeros_like(B), np.arange(len(B))
    # No principal block of G has a smaller eigenvalue than G, so one check covers every pivot.
    if np.linalg.eigvalsh(G)[0] > 100 * rounding:
        free = B > 0 if guess is None else np.reshape(guess, targets.shape).T > 0
        left = _pivot(G, B, free & (scale > 0), Ht)
    if len(left):
        R, to_target = _square_root(G, rounding)
        for row in left:
            Ht[row] = scipy.optimize.nnls(R, to_target @ B[row], maxiter=30 * len(G))[0]
    return (Ht * scale).T.astype(targets.dtype, order="C").reshape(shape)


def _pivot(G: Matrix, B: Matrix, free: NDArray[np.bool_], Ht: Matrix) -> NDArray[np.intp]:
    """Solve each row of B into Ht, all together. Return the rows whose exchanges cycle."""
    slack = 1e-13 * np.abs(B).max(axis=1, keepdims=True)
    fewest, patience = np.full(len(B), len(G) + 1), np.full(len(B), _PATIENCE)
    rows = np.arange(len(B))
    while len(rows):
        b, chosen = B[rows], free[rows]
        Ht[rows] = h = _solve_free(G, b, chosen)
        broken = np.where(chosen, h < 0, h @ G - b < -slack[rows])
        counts = broken.sum(axis=1)
        patience[rows] = np.where(counts < fewest[rows], _PATIENCE, patience[rows] - 1)
        fewest[rows] = np.minimum(counts, fewest[rows])
        free[rows] ^= broken
        rows = rows[(counts > 0) & (patience[rows] >= 0)]
    return np.flatnonzero(patience < 0)


def _solve_free(G: Matrix, B: Matrix, free: NDArray[np.bool_]) -> Matrix:
    """Least squares on each row's free variables. Systems of one size go to LAPACK as a stack."""
    Ht = np.zeros_like(B)
    sizes = free.sum(axis=1)
    for size in np.unique(sizes[sizes > 0]):
        alike = np.flatnonzero(sizes == size)
        for rows in np.array_split(alike, math.ceil(len(alike) / max(_STACK // size**2, 1))):
            picked = np.nonzero(free[rows])[1].reshape(-1, size)
            blocks = G.take(len(G) * picked[:, :, None] + picked[:, None, :])
            at = rows[:, None], picked
            Ht[at] = np.linalg.solve(blocks, B[at][:, :, None])[:, :, 0]
    return Ht


def _square_root(G: Matrix, rounding: float) -> tuple[Matrix, Matrix]:
    """R and T that restate the problem as min |Rh - Tb|, for Lawson and Hanson's method."""
    values, vectors = np.linalg.eigh(G)
    # Raising the eigenvalues lost in rounding keeps h from running off along their directions.
    roots = np.sqrt(np.maximum(values, rounding * values[-1]))[:, None]
    return roots * vectors.T, vectors.T / roots
