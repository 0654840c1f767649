"""Alternating least squares: each factor in turn is the best non-negative one.

Paatero and Tapper, "Positive matrix factorization", Environmetrics, 1994.
"""

from eigengate.factor.matrix import Matrix
from eigengate.factor.nnls import nnls
from eigengate.factor.solvers.hals import hals_step

# A sweep costs a small fraction of a pivot, and enough of them leave most columns only one.
_GUESS_SWEEPS = 15


def als_step(F: Matrix, gram: Matrix, cross: Matrix) -> None:
    """F ← argmin |Y - AF| over F ≥ 0 in place, given gram = AᵀA and cross = AᵀY."""
    guess = F.copy()
    hals_step(guess, gram, cross, _GUESS_SWEEPS)
    # A row whose column of A is zero has no effect. It keeps its value, so that A can recover.
    live = gram.diagonal() > 0
    F[live] = nnls(gram, cross, guess)[live]
