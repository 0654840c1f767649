"""The NMF solvers. Each turns a target and first factors into an endless run of iterates."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import StrEnum
from functools import partial

from eigengate.factor.matrix import Matrix
from eigengate.factor.solvers.als import als_step
from eigengate.factor.solvers.descent import Iterate, alternate, descend
from eigengate.factor.solvers.hals import hals_step
from eigengate.factor.solvers.inexact_als import inexact_als
from eigengate.factor.solvers.mu import mu_step
from eigengate.factor.solvers.target import Target


class Solver(StrEnum):
    """How the factors are updated."""

    HALS = "hals"
    MU = "mu"
    ALS = "als"
    INEXACT_ALS = "inexact_als"


@dataclass(frozen=True)
class Algorithm:
    """A solver's iterates, and what the loop that draws them needs to know."""

    iterates: Callable[[Target, Matrix, Matrix], Iterator[Iterate]]
    # Whether its early iterations may fit stand-ins for X.
    sketches: bool = False
    # Whether more iterations lead to a KKT point.
    converges: bool = True
    # The KKT residual costs as much as a cheap iteration, so a slow solver is checked less often.
    check_every: int = 1


METHODS = {
    Solver.HALS: Algorithm(partial(descend, step=hals_step), sketches=True),
    Solver.MU: Algorithm(partial(alternate, step=mu_step), check_every=10),
    Solver.ALS: Algorithm(partial(alternate, step=als_step)),
    Solver.INEXACT_ALS: Algorithm(inexact_als, converges=False, check_every=5),
}
