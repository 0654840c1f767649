"""Alternating least squares: each factor in turn is the best non-negative one.

Paatero and Tapper, "Positive matrix factorization", Environmetrics, 1994.
"""

from eigengate.factor.matrix import Matrix
from eigengate.factor.nnls import nnls


def als_step(F: Matrix, gram: Matrix, cross: Matrix) -> None:
    """F ← argmin |Y - AF| over F ≥ 0 in place, given gram = AᵀA and cross = AᵀY."""
    # A row whose column of A is zero has no effect. It keeps its value, so that A can recover.
    live = gram.diagonal() > 0
    F[live] = nnls(gram, cross)[live]
