"""A starting point for NMF, from the SVD.

Atif, Qazi and Gillis, "Improved SVD-based initialization for nonnegative matrix factorization
using low-rank correction", Pattern Recognition Letters, 2019.
"""

import numpy as np

from eigengate.factor.matrix import Matrix
from eigengate.factor.svd import SVD


def svd_start(svd: SVD, rank: int) -> tuple[Matrix, Matrix]:
    """Return Wᵀ and H: the first singular pair, then both signed parts of each next one."""
    parts = np.arange(1, rank + 1)
    pairs = np.minimum(parts // 2, len(svd.s) - 1)
    weights = (np.sqrt(svd.s[pairs]) * (-1) ** parts).astype(svd.s.dtype)[:, None]
    Wt, H = svd.U.T[pairs] * weights, svd.Vt[pairs] * weights
    Wt[0], H[0] = np.abs(Wt[0]), np.abs(H[0])
    return np.maximum(Wt, 0), np.maximum(H, 0)
