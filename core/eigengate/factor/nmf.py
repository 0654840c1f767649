"""Non-negative matrix factorization, X ≈ WH, by extrapolated alternating descent.

Ang and Gillis, "Accelerating nonnegative matrix factorization algorithms using extrapolation",
Neural Computation, 2019. W is held transposed, so both factors are updated along their rows.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum

import numpy as np
from numpy.typing import ArrayLike

from eigengate.factor.errors import FactorError
from eigengate.factor.hals import hals_step
from eigengate.factor.matrix import Matrix, as_matrix, check_rank, inner, squared_norm
from eigengate.factor.nmf_start import svd_start
from eigengate.factor.svd import truncated_svd


class Stop(StrEnum):
    CONVERGED = "converged"
    MAX_ITERATIONS = "max_iterations"


@dataclass(frozen=True)
class NMF:
    W: Matrix
    H: Matrix
    relative_error: float
    iterations: int
    stop: Stop


def nmf(
    X: ArrayLike,
    rank: int,
    *,
    start: tuple[Matrix, Matrix] | None = None,
    tolerance: float = 0.02,
    max_iterations: int = 100,
    on_step: Callable[[int, float], None] | None = None,
) -> NMF:
    X = as_matrix(X)
    check_rank(rank, X.shape)
    total = squared_norm(X)
    if X.min() < 0:
        raise FactorError("NEGATIVE_VALUES", f"expected no negative value, got {X.min()}")
    if total == 0:
        W, H = np.zeros((len(X), rank), X.dtype), np.zeros((rank, X.shape[1]), X.dtype)
        return NMF(W, H, 0.0, 0, Stop.CONVERGED)
    Wt, H = (
        (start[0].T.copy(), start[1].copy()) if start else svd_start(truncated_svd(X, rank), rank)
    )
    error = 1.0
    for iteration in range(1, max_iterations + 1):
        hals_step(Wt, H @ H.T, H @ X.T)
        gram, cross = Wt @ Wt.T, Wt @ X
        hals_step(H, gram, cross)
        error = math.sqrt(max(1 + inner(gram @ H - 2 * cross, H) / total, 0))
        if on_step:
            on_step(iteration, error)
    return NMF(Wt.T, H, error, max_iterations, Stop.MAX_ITERATIONS)
