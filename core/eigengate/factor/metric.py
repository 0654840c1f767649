"""The SVD under a metric: the v that maximize vᵀAv with vᵀMv = 1, so that Av = λMv.

With A = XXᵀ and v = M^(-1/2) u, that is the ordinary SVD of M^(-1/2) X. M is held as a multiple
of the identity plus a low rank, so it is invertible and is never formed, however many dimensions.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from eigengate.factor.errors import FactorError
from eigengate.factor.matrix import Matrix, as_matrix, squared_norm
from eigengate.factor.svd import truncated_svd


@dataclass(frozen=True)
class Metric:
    """M = I + directionsᵀ diag(excess) directions, with orthonormal `directions` (r x m)."""

    directions: Matrix
    excess: Matrix

    def power(self, X: ArrayLike, exponent: float) -> Matrix:
        """M^exponent X, for X of m x n."""
        X, m = as_matrix(X, may_be_empty=True), self.directions.shape[1]
        if len(X) != m:
            raise FactorError(
                "SHAPE_MISMATCH", f"expected X with the metric's {m} rows, got shape {X.shape}"
            )
        gain = (1 + self.excess) ** exponent - 1
        return X + self.directions.T @ (gain[:, None] * (self.directions @ X))


@dataclass(frozen=True)
class MetricSVDResult:
    """XXᵀV = MV diag(s²) and VᵀMV = I. U = M^(1/2) V is the same basis once whitened."""

    V: Matrix
    U: Matrix
    s: Matrix


def shrunk_scatter(D: ArrayLike, freedom: int, *, prior: float, max_rank: int) -> Metric:
    """The scatter of the deviations D (m x n), shrunk toward the identity, up to a scale.

    D has `freedom` degrees of freedom. The identity weighs as much as `prior` more of them would
    if each had D's length and a direction of its own. With no deviation, M is the identity.
    """
    if not 0 < prior < np.inf:
        raise FactorError("BAD_PRIOR", f"expected a finite prior above 0, got {prior}")
    D = as_matrix(D, "D", may_be_empty=freedom < 1)
    total = squared_norm(D)
    if freedom < 1 or total == 0:
        return Metric(np.zeros((0, len(D)), D.dtype), np.zeros(0, D.dtype))
    svd = truncated_svd(D, min(max_rank, freedom, *D.shape))
    left_out = svd.relative_error**2 * total / max(min(len(D), freedom) - len(svd.s), 1)
    floor = max(total / freedom * prior / min(len(D), max(freedom, prior)), left_out)
    return Metric(np.ascontiguousarray(svd.U.T), (svd.s**2 / floor).astype(D.dtype))


def metric_svd(X: ArrayLike, metric: Metric, rank: int | None = None) -> MetricSVDResult:
    """The `rank` leading solutions for X (m x n), or all; fewer if X has a lower rank."""
    with np.errstate(invalid="ignore"):  # The SVD refuses what is not finite.
        whitened = metric.power(X, -0.5)
    if not whitened.size and rank is None:  # All the solutions of no samples: an empty gallery.
        return MetricSVDResult(whitened, whitened, np.zeros(0, whitened.dtype))
    svd = truncated_svd(whitened, rank)
    return MetricSVDResult(metric.power(svd.U, -0.5), svd.U, svd.s)
