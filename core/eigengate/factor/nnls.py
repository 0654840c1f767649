"""Exact non-negative least squares by block principal pivoting.

Kim and Park, "Fast nonnegative matrix factorization: an active-set-like method and
comparisons", SIAM Journal on Scientific Computing, 2011.
"""

import numpy as np
import scipy.optimize
from numpy.typing import ArrayLike
from scipy.linalg import lapack

from eigengate.factor.errors import FactorError
from eigengate.factor.matrix import Matrix, as_matrix, check_finite

# Exchanges in a row that may fail to lower the count of broken conditions.
_PATIENCE = 3


def nnls(WtW: ArrayLike, WtX: ArrayLike) -> Matrix:
    """Return the H ≥ 0 that minimizes |X - WH|, given WᵀW (k x k) and WᵀX (k x n, or k).

    H has the shape and precision of WᵀX. If WᵀW is singular, it is one of the minimizers.
    """
    shape = np.shape(WtX)
    gram = as_matrix(WtW)
    targets = as_matrix(np.expand_dims(WtX, 1) if len(shape) == 1 else WtX)
    if gram.shape != (len(targets),) * 2:
        raise FactorError(
            "SHAPE_MISMATCH", f"expected WtW of shape {(len(targets),) * 2}, got {gram.shape}"
        )
    check_finite(gram)
    check_finite(targets)
    H = np.zeros_like(targets)
    if not gram.any():
        return H.reshape(shape)

    # With unit columns in W, one tolerance serves every variable.
    norms = np.sqrt(gram.diagonal(), dtype=np.float64)
    scale = np.divide(1, norms, out=np.zeros_like(norms), where=norms > 0)
    G = gram * scale * scale[:, None]
    rounding = float(np.finfo(gram.dtype).eps)
    root: tuple[Matrix, Matrix] | None = None
    for column, b in enumerate(targets.T * scale):
        h = _pivot(G, b, rounding)
        if h is None:
            R, to_target = root = root or _square_root(G, rounding)
            h = scipy.optimize.nnls(R, to_target @ b, maxiter=30 * len(b))[0]
        H[:, column] = h * scale
    return H.reshape(shape)


def _pivot(G: Matrix, b: Matrix, rounding: float) -> Matrix | None:
    """Solve one column, or give up if the exchanges cycle or meet dependent columns of W."""
    slack = 1e-13 * np.abs(b).max()
    free = b > 0
    fewest, patience = len(b) + 1, _PATIENCE
    while patience >= 0:
        h = np.zeros_like(b)
        if free.any():
            factor, solution, failed = lapack.dposv(G[free][:, free], b[free], lower=True)
            if failed or factor.diagonal().min() ** 2 < 100 * rounding:
                return None
            h[free] = solution
        broken = np.where(free, h < 0, G @ h - b < -slack)
        count = int(np.count_nonzero(broken))
        if count == 0:
            return h
        fewest, patience = (count, _PATIENCE) if count < fewest else (fewest, patience - 1)
        free ^= broken
    return None


def _square_root(G: Matrix, rounding: float) -> tuple[Matrix, Matrix]:
    """R and T that restate the problem as min |Rh - Tb|, for Lawson and Hanson's method."""
    values, vectors = np.linalg.eigh(G)
    # Raising the eigenvalues lost in rounding keeps h from running off along their directions.
    roots = np.sqrt(np.maximum(values, rounding * values[-1]))[:, None]
    return roots * vectors.T, vectors.T / roots
