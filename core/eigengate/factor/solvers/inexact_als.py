"""Inexact alternating least squares: solve without the constraint, then clip. It may ascend.

Berry et al., "Algorithms and applications for approximate nonnegative matrix factorization",
Computational Statistics & Data Analysis, 2007.
"""

from collections.abc import Iterator

import numpy as np

from eigengate.factor.matrix import Matrix, unit_gram
from eigengate.factor.solvers.descent import Iterate, alternate
from eigengate.factor.solvers.target import Target


def inexact_als_step(F: Matrix, gram: Matrix, cross: Matrix) -> None:
    """F ← max(0, (AᵀA)⁺AᵀY) in place, given gram = AᵀA and cross = AᵀY."""
    G, scale = unit_gram(gram)
    eps = np.finfo(F.dtype).eps
    shares = np.linalg.pinv(G, rcond=eps, hermitian=True) * scale @ cross
    # Rounding is clipped too, or the next step would scale a row of it up to a component.
    shares[shares < np.sqrt(eps) * np.abs(shares).max(axis=0)] = 0
    # A row whose column of A is zero has no effect. It keeps its value, so that A can recover.
    np.copyto(F, shares * scale[:, None], where=scale[:, None] > 0)


def inexact_als(target: Target, Wt: Matrix, H: Matrix) -> Iterator[Iterate]:
    """Yield the factors after each iteration, without end."""
    while True:
        fit = next(alternate(target, Wt, H, inexact_als_step))
        yield fit
        # WH ignores how a component's size is split, so unchecked the split can overflow.
        Wt, H = (_unit_rows(factor) for factor in (fit.Wt, fit.H))


def _unit_rows(F: Matrix) -> Matrix:
    lengths = np.linalg.norm(F, axis=1, keepdims=True)
    unit: Matrix = np.divide(F, lengths, out=np.zeros_like(F), where=lengths > 0)
    return unit
