"""Fitting a model to a gallery's faces."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from eigengate.factor.svd import truncated_svd
from eigengate.recognition import factorizing
from eigengate.recognition.calibration import holdout, impostors
from eigengate.recognition.calibration.holdout import Fold
from eigengate.recognition.calibration.impostors import Calibration, ImpostorScores
from eigengate.recognition.factorizing import Factorized
from eigengate.recognition.model import Factors, FittedModel
from eigengate.recognition.sample import Floats, Sample
from eigengate.recognition.scoring import evidence
from eigengate.recognition.scoring.metric import Centroids
from eigengate.recognition.scoring.recognizer import Recognizer
from eigengate.recognition.search import index
from eigengate.recognition.settings import GallerySettings, Method
from eigengate.recognition.summary import Summary
from eigengate.recognition.thesis.correlation import Correlation
from eigengate.recognition.thesis.subspace import Eigenfaces, Parts
from eigengate.vision.extractor import Extractor, Features

OnProgress = Callable[[str, float], None]

# Fewer people offer no strangers to calibrate on.
ENOUGH_PEOPLE = 5
# A basis stops improving long before this many faces; the rest are only coded in it.
_BASIS_FACES = 2000
_SUBSPACE_CALIBRATION_FACES = 210
_HIGHEST_METRIC_RANK = 128


def fit(
    sample: Sample,
    settings: GallerySettings,
    extractor: Extractor,
    revision: int,
    *,
    previous: Factors | None = None,
    on_progress: OnProgress = lambda stage, fraction: None,
) -> FittedModel:
    """Fits and calibrates. An NMF starts from `previous` where it is given."""
    began = time.perf_counter()
    on_progress("factorizing", 0.1)
    learned = sample.at_most(_BASIS_FACES)
    warm = settings.method is Method.NMF and bool(sample.faces and previous and len(previous.basis))
    is_pixels = extractor.features is Features.PIXELS
    centroids = None
    if settings.method is Method.METRIC or not sample.faces:
        centroids = Centroids.fit(learned, extractor, settings.rank or _HIGHEST_METRIC_RANK)
        done = factorizing.of_centroids(centroids, learned)
    else:
        done = _factorized(learned, settings, previous if warm else None, on_progress)
        if not is_pixels:
            centroids = Centroids.fit(learned, extractor, 0, done.factors.basis)

    on_progress("calibrating", 0.8)
    rank = len(done.factors.strengths)
    recognizer: Recognizer
    if is_pixels and (sample.people < ENOUGH_PEOPLE or not rank):
        recognizer, calibrated = Correlation(), Calibration(impostors.CORRELATION, [], [])
    elif centroids:
        recognizer, calibrated = _calibrated_centroids(centroids, learned, extractor, settings)
    else:
        recognizer, calibrated = _calibrated_subspace(done.factors, learned, settings)

    templates = recognizer.templates(sample, whole=False)
    is_large = templates.rows.size > index.WORTHWHILE and (sketched := recognizer.sketched())
    held = index.Index.build(templates, sketched) if is_large else templates
    threshold = calibrated.threshold(settings, sample.people)
    summary = Summary(
        revision=revision,
        settings=settings,
        extractor=extractor.name,
        rank=rank,
        relative_error=done.relative_error,
        people=sample.people,
        faces=sample.faces,
        threshold=threshold,
        seconds=time.perf_counter() - began,
        warm_started=warm,
        iterations=done.iterations,
        stop=done.stop,
        expected_false_accept_rate=calibrated.false_accept_rate(settings, sample.people),
        expected_miss_rate=calibrated.miss_rate(threshold),
    )
    return FittedModel(
        summary, done.factors, recognizer, calibrated, sample.keys, sample.names, held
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


def _calibrated_centroids(
    centroids: Centroids, sample: Sample, extractor: Extractor, settings: GallerySettings
) -> tuple[Centroids, Calibration]:
    prior = impostors.NEURAL if centroids.embedding else impostors.TEXTURE
    if sample.people < ENOUGH_PEOPLE:
        return centroids, Calibration(prior, [], [])
    rank = max(max(view.rank for view in centroids.views), 1)

    def learn(known: Sample) -> Centroids:
        if settings.method is Method.METRIC:
            return Centroids.fit(known, extractor, rank)
        return Centroids.fit(known, extractor, 0, _stand_in(known, rank).basis)

    folds = list(holdout.folds(sample, learn))
    channels = [fold.recognizer.channels(fold.probes, fold.templates) for fold in folds]
    scores = [first for first, *_ in channels]
    if centroids.embedding:
        texture, neural = (_genuine(folds, kind) for kind in zip(*channels, strict=True))
        weight = evidence.texture_weight(texture, neural)
        centroids = replace(centroids, texture_weight=weight)
        scores = [evidence.fused(texture, neural, weight) for texture, neural in channels]
    return centroids, _calibrated(folds, scores, sample, None if centroids.is_pixels else prior)


def _calibrated_subspace(
    factors: Factors, sample: Sample, settings: GallerySettings
) -> tuple[Recognizer, Calibration]:
    kind: type[Parts | Eigenfaces] = Parts if settings.method is Method.NMF else Eigenfaces

    def learn(known: Sample) -> Parts | Eigenfaces:
        smaller = _stand_in(known, len(factors.basis))
        return kind(smaller.mean, smaller.basis, math.inf)

    sample = sample.at_most(_SUBSPACE_CALIBRATION_FACES)
    folds = list(holdout.folds(sample, learn))
    scores = [fold.recognizer.scores(fold.probes, fold.templates) for fold in folds]
    # The thesis's ε1 lies far beyond where held-out people do.
    far = np.concatenate([fold.impostor(fold.recognizer.remoteness(fold.probes)) for fold in folds])
    face_limit = float(far.mean() + 3 * max(far.std(), 0.3))
    span = np.ascontiguousarray(truncated_svd(factors.basis).Vt) if kind is Parts else factors.basis
    return kind(factors.mean, span, face_limit), _calibrated(folds, scores, sample, None)


def _stand_in(sample: Sample, rank: int) -> Factors:
    """In a fold, an SVD serves for an NMF too: it spans nearly the same space at little cost."""
    return factorizing.eigenfaces(sample.features.astype(np.float32), rank).factors


def _genuine(folds: Sequence[Fold[Any]], scores: Sequence[Floats]) -> Floats:
    return np.concatenate([fold.genuine(x) for fold, x in zip(folds, scores, strict=True)])


def _calibrated(
    folds: Sequence[Fold[Any]],
    scores: Sequence[Floats],
    sample: Sample,
    prior: ImpostorScores | None,
) -> Calibration:
    impostor = np.concatenate([fold.impostor(x) for fold, x in zip(folds, scores, strict=True)])
    return impostors.calibrate(impostor, _genuine(folds, scores), sample.people, prior)
