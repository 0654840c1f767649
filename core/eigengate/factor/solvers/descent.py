"""Alternating descent on W and H, plain or extrapolated, and the measure of its stationarity.

Ang and Gillis, "Accelerating nonnegative matrix factorization algorithms using extrapolation",
Neural Computation, 2019. W is held transposed, so both factors are updated along their rows.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from eigengate.factor.matrix import Matrix, inner
from eigengate.factor.solvers.target import Target

# A step updates a factor in place, given its Gram matrix and its cross product.
Step = Callable[[Matrix, Matrix, Matrix], None]
# The same, repeated a given number of times.
Sweeps = Callable[[Matrix, Matrix, Matrix, int], None]

# Sweeps reuse the products with X. A factor much smaller than the other gets more of them.
_SWEEPS, _CHEAP_SWEEPS, _FRESH_SWEEPS = 2, 4, 10
_FIRST_MOMENTUM, _GROWTH, _CEILING_GROWTH, _SHRINK = 0.5, 1.05, 1.01, 1.5


@dataclass(frozen=True)
class Iterate:
    """Non-negative factors, and their |X - WH|², which is never less than its own rounding."""

    Wt: Matrix
    H: Matrix
    loss: float


def alternate(target: Target, Wt: Matrix, H: Matrix, step: Step) -> Iterator[Iterate]:
    """Yield the factors after one step on W and one on H, without end."""
    while True:
        Wt, H = Wt.copy(), H.copy()
        step(Wt, *target.equations_for_w(H))
        gram, cross = target.equations_for_h(Wt)
        step(H, gram, cross)
        yield Iterate(Wt, H, _loss(target, H, gram, cross))


def descend(target: Target, Wt: Matrix, H: Matrix, step: Sweeps) -> Iterator[Iterate]:
    """Yield the factors after each iteration, without end. An overshoot can raise the loss."""
    h_sweeps = _CHEAP_SWEEPS if 2 * H.size < Wt.size else _SWEEPS
    Wt_ahead, H_ahead = Wt, H
    momentum, ceiling, last = _FIRST_MOMENTUM, 1.0, math.inf
    while True:
        # The first move repairs the start, and says nothing about the way on.
        push = momentum if last < math.inf else 0.0
        Wt_next = Wt_ahead.copy()
        step(Wt_next, *target.equations_for_w(H_ahead), _SWEEPS)
        Wt_ahead = _extrapolate(Wt, Wt_next, push)

        gram, cross = target.equations_for_h(Wt_ahead)
        H_next = H_ahead.copy()
        step(H_next, gram, cross, h_sweeps)
        loss = _loss(target, H_next, gram, cross)
        yield Iterate(Wt_ahead, H_next, loss)

        if loss > last:
            Wt_ahead, H_ahead = Wt_next, H_next
            momentum, ceiling = momentum / _SHRINK, momentum
        else:
            H_ahead = _extrapolate(H, H_next, push)
            momentum, ceiling = min(momentum * _GROWTH, ceiling), min(ceiling * _CEILING_GROWTH, 1)
        Wt, H, last = Wt_next, H_next, loss


def fit_w(target: Target, H: Matrix, step: Sweeps) -> Matrix:
    """A Wᵀ that suits H, improved from the clipped least-squares solution."""
    gram, cross = target.equations_for_w(H)
    Wt = np.maximum(np.linalg.pinv(gram, rcond=1e-6, hermitian=True) @ cross, 0)
    step(Wt, gram, cross, _FRESH_SWEEPS)
    return Wt


def kkt_residual(target: Target, at: Iterate) -> float:
    """The scaled projected gradient over |X - WH|: zero exactly where the KKT conditions hold.

    Each entry counts as the change in WH from moving it alone to its best non-negative value,
    so neither the scale of X nor how W and H share that scale matters.
    """
    moves = _squared_moves(at.Wt, *target.equations_for_w(at.H))
    moves += _squared_moves(at.H, *target.equations_for_h(at.Wt))
    return math.sqrt(moves / at.loss)


def _loss(target: Target, H: Matrix, gram: Matrix, cross: Matrix) -> float:
    rounding = 10 * float(np.finfo(H.dtype).eps) * target.total
    return max(target.total + inner(gram @ H - 2 * cross, H), rounding)


def _squared_moves(F: Matrix, gram: Matrix, cross: Matrix) -> float:
    norms = np.sqrt(gram.diagonal())[:, None]
    moves = np.minimum((gram @ F - cross) / np.where(norms > 0, norms, 1), F * norms)
    return inner(moves, moves)


def _extrapolate(old: Matrix, new: Matrix, push: float) -> Matrix:
    ahead = new - old
    ahead *= push
    ahead += new
    return np.maximum(ahead, np.zeros(ahead.shape[1], ahead.dtype), out=ahead)
