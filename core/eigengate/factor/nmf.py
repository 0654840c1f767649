"""Non-negative matrix factorization: X ≈ WH with W, H ≥ 0, in the Frobenius norm."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from itertools import islice

import numpy as np
from numpy.typing import ArrayLike

from eigengate.factor.errors import FactorError
from eigengate.factor.matrix import (
    Matrix,
    Operand,
    as_matrix,
    as_operand,
    check_finite,
    check_non_negative,
    check_rank,
    squared_error,
    squared_norm,
)
from eigengate.factor.solvers.descent import Iterate, fit_w, kkt_residual
from eigengate.factor.solvers.hals import hals_step
from eigengate.factor.solvers.start import Start, cold_start, warm_start
from eigengate.factor.solvers.table import METHODS, Algorithm, Solver
from eigengate.factor.solvers.target import Target
from eigengate.factor.sparse import Sparse

__all__ = ["NMFResult", "Solver", "Stop", "nmf", "random_start"]

# Progress is uneven under extrapolation, so it is judged over this many iterations.
_WINDOW = 10
# A solver that need not converge is given this many iterations to better its best fit.
_PATIENCE = 30
# Below this relative error, the loss that the descent tracks has lost digits to cancellation.
_NEAR_EXACT = 0.05


class Stop(StrEnum):
    """Why the solver stopped. Only inexact ALS stalls: it finds no better fit, nor a KKT point."""

    CONVERGED = "converged"
    MAX_ITERATIONS = "max_iterations"
    STALLED = "stalled"


@dataclass(frozen=True)
class NMFResult:
    """X ≈ W @ H, with W m x rank, H rank x n and relative_error = |X - WH| / |X|."""

    W: Matrix
    H: Matrix
    relative_error: float
    iterations: int
    stop: Stop


def nmf(
    X: ArrayLike | Sparse,
    rank: int,
    *,
    solver: Solver | str = Solver.HALS,
    start: tuple[ArrayLike, ArrayLike] | None = None,
    tolerance: float = 0.05,
    max_iterations: int = 500,
    on_step: Callable[[int, float], None] | None = None,
) -> NMFResult:
    """Factorize X (m x n) with `solver`, from `start` = (W, H) or from the SVD.

    It has converged once the KKT residual on X is at most `tolerance` times |X - WH|.
    `on_step` gets each iteration's number, from 1, and its relative error, which is an estimate
    only while HALS, given no start, fits a sketch of X. Unless it converges, the result is the
    best iterate. No argument is changed.
    """
    if solver not in METHODS:
        raise FactorError(
            "UNKNOWN_SOLVER", f"expected a solver among {', '.join(Solver)}, got {solver!r}"
        )
    method = METHODS[Solver(solver)]
    X = as_operand(X)
    check_rank(rank, X.shape)
    if max_iterations < 1 or not tolerance >= 0:
        raise FactorError(
            "BAD_STOPPING_RULE",
            f"expected max_iterations ≥ 1 and tolerance ≥ 0, got {max_iterations} and {tolerance}",
        )
    total = squared_norm(X)
    check_non_negative("X", X)
    m, n = X.shape
    given = None if start is None else _checked_start(X, rank, *start)
    if total == 0:
        W, H = np.zeros((m, rank), X.dtype), np.zeros((rank, n), X.dtype)
        return NMFResult(W, H, 0.0, 0, Stop.CONVERGED)

    # The solver takes the longer side as rows, so a wide X is solved as Xᵀ ≈ HᵀWᵀ.
    tall, order = (X, 1) if m >= n else (X.T, -1)
    if given is None:
        first = cold_start(tall, rank, sketches=method.sketches)
    else:
        first = warm_start(tall, *given[::order])
    exact = Target(tall, total)
    fit, iterations, stop = _solve(method, exact, first, tolerance, max_iterations, on_step)
    Wt, H = (fit.Wt, fit.H)[::order]
    return NMFResult(Wt.T, H, _relative_error(exact, fit), iterations, stop)


def random_start(X: ArrayLike, rank: int, seed: int = 0) -> tuple[Matrix, Matrix]:
    """A positive (W, H) whose product has about the mean of X: one `start` for every solver."""
    X = as_matrix(X)
    check_rank(rank, X.shape)
    check_finite(X)
    check_non_negative("X", X)
    rng = np.random.default_rng(seed)
    size = 2 * math.sqrt(X.mean(dtype=np.float64) / rank)
    W, H = (size * (1 - rng.random(shape)) for shape in ((len(X), rank), (rank, X.shape[1])))
    return W.astype(X.dtype), H.astype(X.dtype)


def _checked_start(X: Operand, rank: int, W: ArrayLike, H: ArrayLike) -> tuple[Matrix, Matrix]:
    W, H = (as_matrix(factor, "the start").astype(X.dtype, copy=False) for factor in (W, H))
    expected = (X.shape[0], rank), (rank, X.shape[1])
    if (W.shape, H.shape) != expected:
        raise FactorError(
            "SHAPE_MISMATCH", f"expected a start of shapes {expected}, got {W.shape, H.shape}"
        )
    for factor in W, H:
        check_finite(factor)
        check_non_negative("the start", factor)
    return W.T, H


def _solve(
    method: Algorithm,
    exact: Target,
    start: Start,
    tolerance: float,
    max_iterations: int,
    on_step: Callable[[int, float], None] | None,
) -> tuple[Iterate, int, Stop]:
    """Descend on each stand-in until progress stalls, then on X until the KKT conditions hold."""
    Wt, H, iterations = start.Wt, start.H, 0
    for target in (*start.stand_ins, exact):
        if Wt.shape[1] != target.rows:
            Wt = fit_w(target, H, hals_step)
        # A stand-in may use half of the iterations left, so the last ones always see X itself.
        budget = (max_iterations - iterations) // (1 if target is exact else 2)
        losses: list[float] = []
        for fit in islice(method.iterates(target, Wt, H), budget):
            iterations += 1
            if on_step:
                on_step(iterations, _relative_error(target, fit))
            if not losses or fit.loss <= losses[-1]:
                best = fit
            losses.append(best.loss)
            Wt, H = best.Wt, best.H
            if not _stalled(losses, tolerance):
                continue
            due = target is exact and iterations % method.check_every == 0
            candidate = fit if method.converges else best
            if due and kkt_residual(exact, candidate) <= tolerance:
                return candidate, iterations, Stop.CONVERGED
            if not method.converges and _exhausted(losses, tolerance):
                return best, iterations, Stop.STALLED
            if target is not exact and len(losses) > _WINDOW:
                break
    return best, iterations, Stop.MAX_ITERATIONS


def _stalled(losses: list[float], tolerance: float) -> bool:
    """Whether recent iterations gained little. A KKT residual r promises about r² of the loss."""
    recent = losses[-_WINDOW - 1 :]
    gain = (recent[0] - recent[-1]) / recent[-1]
    return len(recent) > 1 and gain <= (len(recent) - 1) * (tolerance / 2) ** 2


def _exhausted(losses: list[float], tolerance: float) -> bool:
    """Whether the best loss has all but stood still for long. Never so at a tolerance of zero."""
    if len(losses) <= _PATIENCE:
        return False
    return losses[-_PATIENCE - 1] / losses[-1] - 1 < (tolerance / 2) ** 2


def _relative_error(target: Target, fit: Iterate) -> float:
    loss, X, total = fit.loss, target.values, target.total
    if target.basis is None and loss < _NEAR_EXACT**2 * total:
        loss = squared_error(X, fit.Wt.T, fit.H)
    return math.sqrt(loss / total)
