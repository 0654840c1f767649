"""Fitting a model to a gallery's faces."""

import math
import time
from collections.abc import Callable

import numpy as np

from eigengate.factor.svd import truncated_svd
from eigengate.recognition import calibration, factorizing
from eigengate.recognition.calibration import Calibration
from eigengate.recognition.factorizing import Factorized
from eigengate.recognition.linear import squares
from eigengate.recognition.metric import Centroids
from eigengate.recognition.model import Factors, Model
from eigengate.recognition.plain import Correlation
from eigengate.recognition.recognizer import Recognizer
from eigengate.recognition.sample import Sample
from eigengate.recognition.settings import Method, Settings
from eigengate.recognition.subspace import Eigenfaces, FaceSpace, Parts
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
    learned = sample.at_most(_BASIS_FACES)
    X = learned.features.astype(np.float32)
    warm = settings.method is Method.NMF and bool(len(X) and previous and len(previous.basis))
    recognizer: Recognizer = Correlation()
    rank = settings.rank or (factorizing.chosen_rank(X, sample.people) if len(X) else 0)
    if not len(X):
        done = Factorized(Factors(X.sum(axis=0), X, X.sum(axis=1)), 0.0)
    elif settings.method is Method.NMF:
        done = factorizing.parts(
            X,
            rank,
            settings.solver,
            previous if warm else None,
            lambda step, _: on_progress("factorizing", 0.8 - 0.7 * 0.97**step),
        )
    elif settings.method is Method.SVD:
        done = factorizing.eigenfaces(X, rank)
    else:
        recognizer = centroids = Centroids.fit(learned, rank)
        error = math.sqrt(max(1 - float(squares(centroids.probes(X).coding).mean()), 0))
        done = Factorized(Factors(centroids.mean, centroids.basis, centroids.strengths), error)

    on_progress("calibrating", 0.8)
    factors = done.factors
    if sample.people < ENOUGH_PEOPLE or not len(factors.basis):
        recognizer, calibrated = Correlation(), Calibration(calibration.CORRELATION, [])
    else:
        few = sample.at_most(_CALIBRATION_FACES)
        calibrated, limit = _held_out(few, settings.method, len(factors.basis))
        if settings.method is Method.SVD:
            recognizer = Eigenfaces(factors.mean, factors.basis, limit)
        elif settings.method is Method.NMF:
            span = np.ascontiguousarray(truncated_svd(factors.basis).Vt)
            recognizer = Parts(factors.mean, span, limit)

    templates = recognizer.templates(sample, whole=False)
    summary = Summary(
        revision=revision,
        settings=settings,
        extractor=extractor,
        rank=len(factors.basis),
        relative_error=done.relative_error,
        people=sample.people,
        faces=sample.faces,
        threshold=calibrated.threshold(settings, sample.people),
        seconds=time.perf_counter() - began,
        warm_started=warm,
        iterations=done.iterations,
        stop=done.stop,
    )
    return Model(summary, factors, recognizer, calibrated, sample.keys, sample.names, templates)


def _held_out(sample: Sample, method: Method, rank: int) -> tuple[Calibration, float]:
    """Scores, and ε1, from people and faces held out of smaller fits.

    An SVD stands in for an NMF there: it spans nearly the same space at a fraction of the cost.
    """
    impostors, genuine, remoteness = [], [], [np.zeros(1)]
    nth = np.arange(sample.faces) - sample.starts[sample.owners]
    counts = sample.counts[sample.owners]
    for fold in range(_FOLDS):
        stranger = sample.owners % _FOLDS == fold
        probe = ~stranger & (counts > 1) & (nth == fold % counts)
        known = sample.keeping(~stranger & ~probe)
        space: Recognizer
        if method is Method.METRIC:
            space = Centroids.fit(known, rank)
        else:
            factors = factorizing.eigenfaces(known.features.astype(np.float32), rank).factors
            space = (Parts if method is Method.NMF else Eigenfaces)(factors.mean, factors.basis, 0)
        templates = space.templates(known, whole=False)
        strangers = space.probes(sample.features[stranger].astype(np.float32))
        impostors.append(space.scores(strangers, templates).ravel())
        own = sample.keys[sample.owners[probe], None] == known.keys
        probes = space.probes(sample.features[probe].astype(np.float32))
        genuine.append(space.scores(probes, templates)[own])
        if isinstance(space, FaceSpace):
            remoteness.append(space.remoteness(strangers).ravel())
    far = np.concatenate(remoteness)
    calibrated = Calibration(
        calibration.strangers(np.concatenate(impostors), sample.people),
        calibration.quantiles(np.concatenate(genuine)),
    )
    return calibrated, float(far.mean() + 3 * max(far.std(), 0.3))
