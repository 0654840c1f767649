"""Multiplicative updates.

Lee and Seung, "Algorithms for non-negative matrix factorization", NIPS, 2000.
"""

import numpy as np

from eigengate.factor.matrix import Matrix


def mu_step(F: Matrix, gram: Matrix, cross: Matrix) -> None:
    """F ← F ∘ AᵀY / AᵀAF in place, given gram = AᵀA and cross = AᵀY. |Y - AF| never rises."""
    precision = np.finfo(F.dtype)
    # An entry lost in rounding counts as zero: it would take too long to grow back by products.
    F *= precision.eps * F.max(axis=1, keepdims=True) < F
    fitted = gram @ F
    # No product can move a zero, so one whose gradient is negative takes a step down it instead.
    # The step is 1/k of its best move alone, which descends even if all k of a column take it.
    rows, columns = np.nonzero((F == 0) & (cross > fitted))
    if len(rows):
        curvature = np.maximum(len(F) * gram.diagonal(), precision.tiny)
        F[rows, columns] = (cross[rows, columns] - fitted[rows, columns]) / curvature[rows]
        fitted = gram @ F
    # Only a zero column of A gives a positive entry 0/0. The entry stays, so that A can recover.
    np.divide(F * cross, fitted, out=F, where=fitted > 0)
