"""The factorizations of a gallery's features."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from eigengate.factor.nmf import nmf
from eigengate.factor.rank import optimal_rank
from eigengate.factor.svd import truncated_svd
from eigengate.recognition.linear import squares, unit
from eigengate.recognition.sample import Floats
from eigengate.recognition.scoring.recognizer import Factors
from eigengate.recognition.settings import GallerySettings, Method
from eigengate.vision.extractor import Extractor

# On pixels, further directions name no more people, and each costs every search its time.
_HIGHEST_CHOSEN_RANK = 60
# So many faces show a gallery's noise and a basis's error as well as all of them would.
_FACES_TO_JUDGE_BY = 500


@dataclass(frozen=True)
class Factorized:
    factors: Factors
    relative_error: float
    iterations: int = 0
    stop: str = ""


@dataclass(frozen=True)
class Plan:
    """An NMF starts from `previous` where it is given, and reports each step's number."""

    settings: GallerySettings
    extractor: Extractor
    previous: Factors | None = None
    on_step: Callable[[int], None] = lambda step: None
    tolerance: float = 0.05

    def for_folds(self, whole: Factorized) -> "Plan":
        """The same method at the same rank. It starts afresh, having seen none who are held out.

        An NMF's last iterations change its error, but hardly whom it matches.
        """
        settings = replace(self.settings, rank=max(len(whole.factors.strengths), 1))
        return replace(self, settings=settings, previous=None, tolerance=10 * self.tolerance)


def of(X: Floats, people: int, plan: Plan) -> Factorized:
    """An NMF of the rows X (n, d) if that is the plan's method, and otherwise their SVD."""
    if not len(X):
        nothing = np.zeros((1, X.shape[1]), np.float32)
        return Factorized(Factors(nothing[0], nothing[:0], nothing[0, :0]), 0)
    rank = min(plan.settings.rank or chosen_rank(X, people), *X.shape)
    return _parts(X, rank, plan) if plan.settings.method is Method.NMF else eigenfaces(X, rank)


def chosen_rank(X: Floats, people: int) -> int:
    """The directions of X (n, d) that stand above its noise, and at least one for each person."""
    some = X[:: math.ceil(len(X) / _FACES_TO_JUDGE_BY)]
    return min(max(optimal_rank(some - some.mean(axis=0)), people), _HIGHEST_CHOSEN_RANK)


def under_metric(X: Floats, code: Callable[[Floats], Floats], strengths: Floats) -> Factorized:
    """For a recognizer that holds its own basis. With no loss, it would `code` X at length 1."""
    some = X[:_FACES_TO_JUDGE_BY].astype(np.float32)
    kept = float(squares(code(some)).mean()) if len(X) else 1
    return Factorized(Factors(some[:0], some[:0], strengths), math.sqrt(max(1 - kept, 0)))


def eigenfaces(X: Floats, rank: int) -> Factorized:
    mean = X.mean(axis=0)
    svd = truncated_svd((X - mean).T, rank)
    error = svd.relative_error * math.sqrt(svd.total / max(float(squares(X).sum()), 1e-30))
    return Factorized(Factors(mean, np.ascontiguousarray(svd.U.T), svd.s), error)


def _parts(X: Floats, rank: int, plan: Plan) -> Factorized:
    """`mean` in the result is only the mean face: an NMF subtracts nothing."""
    start, mean = None, X.mean(axis=0)
    X = X - np.minimum(X.min(axis=0), 0)  # Texture and embeddings have signs; pixels stay put.
    if plan.previous:
        # New parts, if the rank has grown, begin as the newest faces.
        Wt = np.vstack([plan.previous.basis, unit(X[::-1][:rank])])[:rank]
        start = Wt.T, np.maximum(np.linalg.lstsq(Wt @ Wt.T, Wt @ X.T, rcond=1e-5)[0], 0)
    result = nmf(
        X.T,
        rank,
        solver=plan.settings.solver,
        start=start,
        tolerance=plan.tolerance,
        on_step=lambda step, _: plan.on_step(step),
    )
    strengths = np.sqrt(squares(result.W.T) * squares(result.H)).ravel()
    order = np.argsort(-strengths)
    factors = Factors(mean, unit(result.W.T[order]), strengths[order])
    return Factorized(factors, result.relative_error, result.iterations, result.stop)
