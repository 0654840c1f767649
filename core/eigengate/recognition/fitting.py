"""Fitting a model to a gallery's faces."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from eigengate.recognition import verdicts
from eigengate.recognition.calibration import impostors
from eigengate.recognition.calibration.holdout import Fold
from eigengate.recognition.calibration.impostors import Calibration
from eigengate.recognition.factorizing import Plan
from eigengate.recognition.learning import Learning
from eigengate.recognition.model import FittedModel
from eigengate.recognition.neural import recognizer as neural
from eigengate.recognition.pixels import choosing as pixels
from eigengate.recognition.sample import Enrolled, Sample
from eigengate.recognition.scoring.recognizer import Factors, Recognizer
from eigengate.recognition.search import index
from eigengate.recognition.search.index import Index, Sketch
from eigengate.recognition.settings import GallerySettings, Method
from eigengate.recognition.summary import Summary
from eigengate.recognition.texture import recognizer as texture
from eigengate.vision.extractor import Extractor, Features

OnProgress = Callable[[str, float], None]

_LEARNERS: dict[Features, Callable[[Sample, Plan], Learning]] = {
    Features.NEURAL: neural.learn,
    Features.TEXTURE: texture.learn,
    Features.PIXELS: pixels.learn,
}
# A basis stops improving long before this many faces; the rest are only coded in it.
BASIS_FACES = 2000


def fit(
    enrolled: Enrolled,
    settings: GallerySettings,
    extractor: Extractor,
    revision: int,
    *,
    previous: Factors | None = None,
    on_progress: OnProgress = lambda stage, fraction: None,
) -> FittedModel:
    """As `learn`, with everyone coded but those who were deleted before their turn."""
    began = time.perf_counter()
    if enrolled.faces <= BASIS_FACES:
        enrolled = enrolled.at_most(BASIS_FACES)  # It need not be read again.
    model = learn(
        enrolled, settings, extractor, revision, previous=previous, on_progress=on_progress
    )
    held = Index.over(np.concatenate([*map(model.code, enrolled.in_parts())]), model.index.sketch)
    summary = replace(model.summary, seconds=time.perf_counter() - began)
    return replace(model, summary=summary, index=held)


def learn(
    enrolled: Enrolled,
    settings: GallerySettings,
    extractor: Extractor,
    revision: int,
    *,
    previous: Factors | None = None,
    on_progress: OnProgress = lambda stage, fraction: None,
) -> FittedModel:
    """Fits and calibrates, and codes nobody. An NMF starts from `previous` where it is given."""
    sample, steps = enrolled.at_most(BASIS_FACES), 0

    def on_step(_: int) -> None:
        nonlocal steps
        on_progress("factorizing", 0.8 - 0.7 * 0.99 ** (steps := steps + 1))

    on_progress("factorizing", 0.1)
    warm = settings.method is Method.NMF and bool(sample.faces and previous and len(previous.basis))
    plan = Plan(settings, extractor, previous if warm else None, on_step)
    learning = _LEARNERS[extractor.features](sample, plan)

    on_progress("calibrating", 0.8)
    done, calibration = learning.factorized, _calibrated(learning)
    threshold = verdicts.search_threshold(calibration, settings, enrolled.people)
    summary = Summary(
        revision=revision,
        settings=settings,
        extractor=extractor.name,
        rank=len(done.factors.strengths),
        relative_error=done.relative_error,
        people=enrolled.people,
        faces=enrolled.faces,
        threshold=threshold,
        seconds=0,
        warm_started=warm,
        iterations=done.iterations,
        stop=done.stop,
        expected_false_accept_rate=_measured_rate(learning.folds, calibration, settings),
        expected_miss_rate=calibration.miss_rate(threshold),
    )
    empty = _index_for(learning.recognizer, sample, enrolled.people)
    return FittedModel(summary, done.factors, learning.recognizer, calibration, sample.keys, empty)


def _index_for(recognizer: Recognizer, sample: Sample, people: int) -> Index:
    """An empty one, with a sketch if so many people are worth it."""
    some = sample.of(np.arange(0, sample.people, 10))
    templates, width, sketch = recognizer.templates(some, whole=False), recognizer.sketched(), None
    if width and templates.rows.size * people > index.WORTHWHILE * some.people:
        # Whatever is taken from people is a trace of them, and would not outlast their erasure.
        centre = templates.rows[:, :width].mean(axis=0) * (not recognizer.codes_alone)
        sketch = Sketch.around(centre)
    return Index.over(index.records(some.keys, templates, sketch)[:0].copy(), sketch)


def _calibrated(learning: Learning) -> Calibration:
    if not learning.folds:
        assert learning.prior
        return Calibration([learning.prior], [], [])
    impostor = np.concatenate([fold.searches.ravel() for fold in learning.folds])
    genuine = np.concatenate([fold.genuine for fold in learning.folds])
    return impostors.calibrate(impostor, genuine, learning.people, learning.prior)


def _measured_rate(
    folds: Sequence[Fold], calibration: Calibration, settings: GallerySettings
) -> float | None:
    """The share of held-out impostors' searches that come back as a match, of 100 or more."""
    matches = [verdicts.searches_matched(fold.searches, calibration, settings) for fold in folds]
    return float(np.concatenate(matches).mean()) if sum(map(len, matches)) >= 100 else None
