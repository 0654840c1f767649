"""The NMF solvers. Each turns a target and first factors into an endless run of iterates."""

from collections.abc import Callable, Iterator
from enum import StrEnum
from functools import partial

from eigengate.factor.als import als_step
from eigengate.factor.hals import hals_step
from eigengate.factor.inexact_als import inexact_als_step
from eigengate.factor.matrix import Matrix
from eigengate.factor.mu import mu_step
from eigengate.factor.nmf_descent import Iterate, alternate, descend
from eigengate.factor.nmf_target import Target


class Solver(StrEnum):
    """How the factors are updated."""

    HALS = "hals"
    MU = "mu"
    ALS = "als"
    INEXACT_ALS = "inexact_als"


ITERATES: dict[Solver, Callable[[Target, Matrix, Matrix], Iterator[Iterate]]] = {
    Solver.HALS: partial(descend, step=hals_step),
    Solver.MU: partial(alternate, step=mu_step),
    Solver.ALS: partial(alternate, step=als_step),
    Solver.INEXACT_ALS: partial(alternate, step=inexact_als_step),
}
