"""A rank chosen from the data."""

import numpy as np
from numpy.typing import ArrayLike

from eigengate.factor.matrix import as_matrix, squared_norm


def optimal_rank(X: ArrayLike) -> int:
    """How many singular values of X stand above its noise; at least 1.

    Gavish and Donoho, "The optimal hard threshold for singular values is 4/√3", 2014. With the
    noise level unknown, the threshold is ω(β) times the median, β being X's aspect ratio.
    """
    X = as_matrix(X)
    squared_norm(X)  # Refuses NaN, and values whose squares overflow.
    short = X if X.shape[0] <= X.shape[1] else X.T
    s = np.sqrt(np.maximum(np.linalg.eigvalsh((short @ short.T).astype(np.float64)), 0))
    beta = short.shape[0] / short.shape[1]
    omega = 0.56 * beta**3 - 0.95 * beta**2 + 1.82 * beta + 1.43
    # Without noise the median is itself rounding, which squaring in float32 lifts to this share.
    return max(1, int(np.sum(s > max(omega * np.median(s), 1e-3 * s[-1]))))
