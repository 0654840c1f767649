"""The factorizations of a gallery's features."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from eigengate.factor.nmf import Solver, nmf
from eigengate.factor.rank import optimal_rank
from eigengate.factor.svd import truncated_svd
from eigengate.recognition.linear import squares, unit
from eigengate.recognition.model import Factors
from eigengate.recognition.sample import Floats, Sample
from eigengate.recognition.scoring.metric import Centroids

# On pixels, further directions name no more people, and each costs every search its time.
_HIGHEST_CHOSEN_RANK = 60
_FACES_TO_CHOOSE_BY = 500


@dataclass(frozen=True)
class Factorized:
    factors: Factors
    relative_error: float
    iterations: int = 0
    stop: str = ""


def chosen_rank(X: Floats, people: int) -> int:
    """The directions of X (n, d) that stand above its noise, and at least one for each person."""
    some = X[:: math.ceil(len(X) / _FACES_TO_CHOOSE_BY)]
    return min(max(optimal_rank(some - some.mean(axis=0)), people), _HIGHEST_CHOSEN_RANK)


def of_centroids(centroids: Centroids, sample: Sample) -> Factorized:
    """The error is that of the faces under the metric. The views hold the bases themselves."""
    X = sample.features[:_FACES_TO_CHOOSE_BY].astype(np.float32)
    bands = sum(len(view.mean) for view in centroids.views)
    kept = float(squares(centroids.probes(X).coding).mean()) / bands if len(X) else 1
    factors = Factors(X[:0], X[:0], centroids.views[-1 if centroids.embedding else 0].strengths)
    return Factorized(factors, math.sqrt(max(1 - kept, 0)))


def eigenfaces(X: Floats, rank: int) -> Factorized:
    mean = X.mean(axis=0)
    svd = truncated_svd((X - mean).T, min(rank, *X.shape))
    error = svd.relative_error * math.sqrt(svd.total / max(float(squares(X).sum()), 1e-30))
    return Factorized(Factors(mean, np.ascontiguousarray(svd.U.T), svd.s), error)


def parts(
    X: Floats,
    rank: int,
    solver: Solver,
    previous: Factors | None,
    on_step: Callable[[int, float], None],
) -> Factorized:
    """`mean` in the result is only the mean face: an NMF subtracts nothing."""
    rank, start, mean = min(rank, *X.shape), None, X.mean(axis=0)
    X = X - np.minimum(X.min(axis=0), 0)  # Texture and embeddings have signs; pixels stay put.
    if previous:
        # New parts, if the rank has grown, begin as the newest faces.
        Wt = np.vstack([previous.basis, unit(X[::-1][:rank])])[:rank]
        start = Wt.T, np.maximum(np.linalg.lstsq(Wt @ Wt.T, Wt @ X.T, rcond=1e-5)[0], 0)
    result = nmf(X.T, rank, solver=solver, start=start, on_step=on_step)
    strengths = np.sqrt(squares(result.W.T) * squares(result.H)).ravel()
    order = np.argsort(-strengths)
    factors = Factors(mean, unit(result.W.T[order]), strengths[order])
    return Factorized(factors, result.relative_error, result.iterations, result.stop)
