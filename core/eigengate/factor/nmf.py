"""Non-negative matrix factorization: X ≈ WH with W, H ≥ 0, in the Frobenius norm."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from itertools import islice

import numpy as np
from numpy.typing import ArrayLike

from eigengate.factor.errors import FactorError
from eigengate.factor.hals import hals_step
from eigengate.factor.matrix import (
    Matrix,
    as_matrix,
    check_finite,
    check_non_negative,
    check_rank,
    double_bands,
    inner,
    squared_norm,
)
from eigengate.factor.nmf_descent import Iterate, fit_w, kkt_residual
from eigengate.factor.nmf_solvers import ITERATES, Solver
from eigengate.factor.nmf_start import Start, cold_start, warm_start
from eigengate.factor.nmf_target import Target

__all__ = ["NMF", "Solver", "Stop", "nmf"]

# Progress is uneven under extrapolation, so it is judged over this many iterations.
_WINDOW = 10
# Below this relative error, the loss that the descent tracks has lost digits to cancellation.
_NEAR_EXACT = 0.05


class Stop(StrEnum):
    """Why the solver stopped."""

    CONVERGED = "converged"
    MAX_ITERATIONS = "max_iterations"
    STALLED = "stalled"


@dataclass(frozen=True)
class NMF:
    """X ≈ W @ H, with W m x rank, H rank x n and relative_error = |X - WH| / |X|."""

    W: Matrix
    H: Matrix
    relative_error: float
    iterations: int
    stop: Stop


def nmf(
    X: ArrayLike,
    rank: int,
    *,
    solver: Solver = Solver.HALS,
    start: tuple[ArrayLike, ArrayLike] | None = None,
    tolerance: float = 0.05,
    max_iterations: int = 500,
    on_step: Callable[[int, float], None] | None = None,
) -> NMF:
    """Factorize X (m x n) by extrapolated HALS, from `start` = (W, H) or from the SVD.

    It has converged once the KKT residual on X is at most `tolerance` times |X - WH|.
    `on_step` gets each iteration's number, from 1, and its relative error, which is an estimate
    while early iterations fit a sketch of X. No argument is changed.
    """
    X = as_matrix(X)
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
        return NMF(W, H, 0.0, 0, Stop.CONVERGED)

    # The solver takes the longer side as rows, so a wide X is solved as Xᵀ ≈ HᵀWᵀ.
    tall, order = (X, 1) if m >= n else (X.T, -1)
    first = cold_start(tall, rank) if given is None else warm_start(tall, *given[::order])
    exact = Target(tall, total)
    fit, iterations, stop = _solve(solver, exact, first, tolerance, max_iterations, on_step)
    Wt, H = (fit.Wt, fit.H)[::order]
    return NMF(Wt.T, H, _relative_error(tall, total, fit), iterations, stop)


def _checked_start(X: Matrix, rank: int, W: ArrayLike, H: ArrayLike) -> tuple[Matrix, Matrix]:
    W, H = (as_matrix(factor).astype(X.dtype, copy=False) for factor in (W, H))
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
    solver: Solver,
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
        for fit in islice(ITERATES[solver](target, Wt, H), budget):
            iterations += 1
            if on_step:
                on_step(iterations, math.sqrt(fit.loss / target.total))
            if not losses or fit.loss <= losses[-1]:
                best = fit
            losses.append(best.loss)
            Wt, H = best.Wt, best.H
            if not _stalled(losses, tolerance):
                continue
            if target is exact and kkt_residual(exact, fit) <= tolerance:
                return fit, iterations, Stop.CONVERGED
            if target is not exact and len(losses) > _WINDOW:
                break
    return best, iterations, Stop.MAX_ITERATIONS


def _stalled(losses: list[float], tolerance: float) -> bool:
    """Whether recent iterations gained little. A KKT residual r promises about r² of the loss."""
    recent = losses[-_WINDOW - 1 :]
    gain = (recent[0] - recent[-1]) / recent[-1]
    return len(recent) > 1 and gain <= (len(recent) - 1) * (tolerance / 2) ** 2


def _relative_error(X: Matrix, total: float, fit: Iterate) -> float:
    loss = fit.loss
    if loss < _NEAR_EXACT**2 * total:
        residuals = (band - fit.Wt.T[rows] @ fit.H for rows, band in double_bands(X))
        loss = sum(inner(residual, residual) for residual in residuals)
    return math.sqrt(loss / total)
