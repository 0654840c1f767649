"""Fitting a model to a gallery's faces."""

import math
import time
from collections.abc import Callable

import numpy as np

from eigengate.factor.nmf import nmf
from eigengate.factor.svd import truncated_svd
from eigengate.recognition import calibration
from eigengate.recognition.linear import squares
from eigengate.recognition.model import Factors, Model
from eigengate.recognition.plain import Correlation
from eigengate.recognition.recognizer import Recognizer
from eigengate.recognition.sample import Floats, Sample
from eigengate.recognition.settings import Method, Settings
from eigengate.recognition.subspace import Eigenfaces, Parts
from eigengate.recognition.summary import Summary

OnProgress = Callable[[str, float], None]

# With fewer people, nothing that is learned from them holds for strangers.
ENOUGH_PEOPLE = 5
# A basis stops improving long before this many faces; the rest are only coded in it.
_BASIS_FACES = 3000
_CALIBRATION_FACES = 300
_FOLDS = 4


def fit(
    sample: Sample,
    settings: Settings,
    extractor: str,
    revision: int,
    *,
    previous: Factors | None = None,
    on_progress: OnProgress = lambda stage, fraction: None,
) -> Model:
    """Fits and calibrates. An NMF starts from `previous` where it is given."""
    began = time.perf_counter()
    on_progress("factorizing", 0.1)
    X = sample.at_most(_BASIS_FACES).features.astype(np.float32)
    rank = min(settings.rank or 60, *X.shape)
    warm = settings.method is Method.NMF and previous is not None and len(previous.basis) > 0
    if rank == 0:
        factors, error = Factors(X.sum(axis=0), X), 0.0
    elif settings.method is Method.NMF:
        factors, error = _parts(X, rank, previous if warm else None, on_progress)
    else:
        factors, error = _eigenfaces(X, rank)

    on_progress("calibrating", 0.8)
    recognizer: Recognizer = Correlation()
    strangers = calibration.CORRELATION
    if sample.people >= ENOUGH_PEOPLE and len(factors.basis):
        kind = Parts if settings.method is Method.NMF else Eigenfaces
        strangers, limit = _held_out(sample.at_most(_CALIBRATION_FACES), kind, len(factors.basis))
        span = truncated_svd(factors.basis).Vt if kind is Parts else factors.basis
        recognizer = kind(X.mean(axis=0), np.ascontiguousarray(span), limit)

    templates = recognizer.templates(sample, whole=False)
    summary = Summary(
        revision=revision,
        settings=settings,
        extractor=extractor,
        rank=len(factors.basis),
        relative_error=error,
        people=sample.people,
        faces=sample.faces,
        threshold=strangers.threshold(settings.false_accept_rate, sample.people),
        seconds=time.perf_counter() - began,
        warm_started=warm and rank > 0,
    )
    return Model(summary, factors, recognizer, strangers, sample.keys, sample.names, templates)


def _eigenfaces(X: Floats, rank: int) -> tuple[Factors, float]:
    mean = X.mean(axis=0)
    svd = truncated_svd((X - mean).T, rank)
    error = svd.relative_error * math.sqrt(svd.total / max(float(squares(X).sum()), 1e-30))
    return Factors(mean, np.ascontiguousarray(svd.U.T, np.float32)), error


def _parts(
    X: Floats, rank: int, previous: Factors | None, on_progress: OnProgress
) -> tuple[Factors, float]:
    start = None
    if previous:
        # New columns, if the rank has grown, begin as the newest faces.
        Wt = np.vstack([previous.basis, X[::-1]])[:rank]
        H = np.linalg.lstsq(Wt @ Wt.T, Wt @ X.T, rcond=1e-5)[0]
        start = Wt.T, np.maximum(H, 0)
    result = nmf(
        X.T,
        rank,
        start=start,
        on_step=lambda step, _: on_progress("factorizing", 0.8 - 0.7 * 0.97**step),
    )
    basis = np.ascontiguousarray(result.W.T, np.float32)
    return Factors(np.zeros(X.shape[1], np.float32), basis), result.relative_error


def _held_out(
    sample: Sample, kind: type[Eigenfaces | Parts], rank: int
) -> tuple[calibration.Strangers, float]:
    """How strangers score, and ε1, from people held out of a smaller fit.

    That fit is an SVD for both kinds: an NMF spans nearly the same space at many times the cost.
    """
    scores, remoteness = [], []
    folds = np.arange(sample.people) % _FOLDS
    for fold in range(_FOLDS):
        known, held_out = (sample.of(np.flatnonzero(x)) for x in (folds != fold, folds == fold))
        factors, _ = _eigenfaces(known.features.astype(np.float32), min(rank, known.faces))
        space = kind(factors.mean, factors.basis, math.inf)
        probes = space.probes(held_out.features.astype(np.float32))
        scores.append(space.scores(probes, space.templates(known, whole=False)).ravel())
        remoteness.append(space.remoteness(probes).ravel())
    far = np.concatenate(remoteness)
    limit = float(far.mean() + 3 * max(far.std(), 0.3))
    return calibration.strangers(np.concatenate(scores), sample.people), limit
