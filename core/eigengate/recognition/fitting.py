"""Fitting a model to a gallery's faces."""

import math
import time
from collections.abc import Callable, Sequence

import numpy as np

from eigengate.factor.svd import truncated_svd
from eigengate.recognition import factorizing, verdicts
from eigengate.recognition.calibration import holdout, impostors
from eigengate.recognition.calibration.holdout import Fold
from eigengate.recognition.calibration.impostors import Calibration, ImpostorScores
from eigengate.recognition.coding import Coding
from eigengate.recognition.factorizing import Factorized
from eigengate.recognition.model import Factors, FittedModel
from eigengate.recognition.sample import Population, Sample
from eigengate.recognition.scoring.metric import Centroids
from eigengate.recognition.scoring.recognizer import Recognizer
from eigengate.recognition.settings import GallerySettings, Method
from eigengate.recognition.summary import Summary
from eigengate.recognition.thesis.correlation import Correlation
from eigengate.recognition.thesis.subspace import Eigenfaces, Parts
from eigengate.vision.extractor import Extractor, Features

OnProgress = Callable[[str, float], None]

# Fewer people offer no impostors to calibrate on.
ENOUGH_PEOPLE = 5
# A basis stops improving long before this many faces; the rest are only coded in it.
_BASIS_FACES = 2000
_SUBSPACE_CALIBRATION_FACES = 210
_HIGHEST_METRIC_RANK = 128
_FEWEST_SEARCHES = 100


def fit(
    population: Population,
    settings: GallerySettings,
    extractor: Extractor,
    revision: int,
    *,
    previous: Factors | None = None,
    on_progress: OnProgress = lambda stage, fraction: None,
) -> FittedModel:
    """Fits and calibrates. An NMF starts from `previous` where it is given."""
    began = time.perf_counter()
    learned = population.at_most(_BASIS_FACES)
    if population.faces <= _BASIS_FACES:
        population = learned  # It need not be read again.
    on_progress("factorizing", 0.1)
    warm = settings.method is Method.NMF and bool(
        learned.faces and previous and len(previous.basis)
    )
    is_pixels = extractor.features is Features.PIXELS
    centroids = None
    if settings.method is Method.METRIC or not learned.faces:
        centroids = Centroids.fit(learned, extractor, settings.rank or _HIGHEST_METRIC_RANK)
        done = factorizing.of_centroids(centroids, learned)
    else:
        done = _factorized(learned, settings, previous if warm else None, on_progress)
        if not is_pixels:
            centroids = Centroids.fit(learned, extractor, 0, done.factors.basis)

    on_progress("calibrating", 0.8)
    rank = len(done.factors.strengths)
    recognizer: Recognizer
    prior: ImpostorScores | None
    folds: list[Fold] = []
    if is_pixels and (learned.people < ENOUGH_PEOPLE or not rank):
        recognizer, prior = Correlation(), impostors.CORRELATION
    elif centroids:
        recognizer, prior = centroids, None if is_pixels else impostors.built_in(centroids)
        if learned.people >= ENOUGH_PEOPLE:
            folds = _centroid_folds(centroids, learned, extractor, settings)
    else:
        learned, prior = learned.at_most(_SUBSPACE_CALIBRATION_FACES), None
        recognizer, folds = _subspace(done.factors, learned, settings)
    calibrated = _calibrated(folds, learned.people, prior)

    coding = Coding(recognizer, population)
    held = coding.indexed_if_large()
    threshold = verdicts.search_threshold(calibrated, settings, population.people)
    summary = Summary(
        revision=revision,
        settings=settings,
        extractor=extractor.name,
        rank=rank,
        relative_error=done.relative_error,
        people=population.people,
        faces=population.faces,
        threshold=threshold,
        seconds=time.perf_counter() - began,
        warm_started=warm,
        iterations=done.iterations,
        stop=done.stop,
        expected_false_accept_rate=_measured_rate(folds, calibrated, settings),
        expected_miss_rate=calibrated.miss_rate(threshold),
    )
    return FittedModel(
        summary, done.factors, recognizer, calibrated, coding.keys, coding.names, held
    )


def _factorized(
    sample: Sample, settings: GallerySettings, previous: Factors | None, on_progress: OnProgress
) -> Factorized:
    X = sample.features.astype(np.float32)
    rank = settings.rank or factorizing.chosen_rank(X, sample.people)
    if settings.method is Method.SVD:
        return factorizing.eigenfaces(X, rank)
    return factorizing.parts(
        X,
        rank,
        settings.solver,
        previous,
        lambda step, _: on_progress("factorizing", 0.8 - 0.7 * 0.97**step),
    )


def _centroid_folds(
    centroids: Centroids, sample: Sample, extractor: Extractor, settings: GallerySettings
) -> list[Fold]:
    rank = max(max(view.rank for view in centroids.views), 1)

    def learn(known: Sample) -> Centroids:
        if settings.method is Method.METRIC:
            return Centroids.fit(known, extractor, rank)
        return Centroids.fit(known, extractor, 0, _stand_in(known, rank).basis)

    return list(holdout.folds(sample, learn))


def _subspace(
    factors: Factors, sample: Sample, settings: GallerySettings
) -> tuple[Recognizer, list[Fold]]:
    kind: type[Parts | Eigenfaces] = Parts if settings.method is Method.NMF else Eigenfaces

    def learn(known: Sample) -> Parts | Eigenfaces:
        smaller = _stand_in(known, len(factors.basis))
        return kind(smaller.mean, smaller.basis, math.inf)

    folds = list(holdout.folds(sample, learn))
    # The thesis's ε1 lies far beyond where held-out people do.
    far = np.concatenate([fold.impostors.remoteness for fold in folds])
    face_limit = float(far.mean() + 3 * max(far.std(), 0.3))
    span = np.ascontiguousarray(truncated_svd(factors.basis).Vt) if kind is Parts else factors.basis
    return kind(factors.mean, span, face_limit), folds


def _stand_in(sample: Sample, rank: int) -> Factors:
    """In a fold, an SVD serves for an NMF too: it spans nearly the same space at little cost."""
    return factorizing.eigenfaces(sample.features.astype(np.float32), rank).factors


def _calibrated(folds: Sequence[Fold], people: int, prior: ImpostorScores | None) -> Calibration:
    if not folds:
        return Calibration([prior or impostors.CORRELATION], [], [])
    impostor = np.concatenate([fold.searches.ravel() for fold in folds])
    genuine = np.concatenate([fold.genuine for fold in folds])
    return impostors.calibrate(impostor, genuine, people, prior)


def _measured_rate(
    folds: Sequence[Fold], calibration: Calibration, settings: GallerySettings
) -> float | None:
    """The share of held-out impostors' searches that come back as a match."""
    matches = [verdicts.searches_matched(fold.searches, calibration, settings) for fold in folds]
    if sum(map(len, matches)) < _FEWEST_SEARCHES:
        return None
    return float(np.concatenate(matches).mean())
