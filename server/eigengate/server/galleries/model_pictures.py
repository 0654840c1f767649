"""GetModelPictures."""

from dataclasses import dataclass

import numpy as np

from eigengate.recognition import drawing
from eigengate.recognition.sample import Floats
from eigengate.recognition.search.matcher import Matcher
from eigengate.recognition.settings import Method
from eigengate.recognition.summary import Summary
from eigengate.recognition.verdicts import Judge
from eigengate.server.call import Call
from eigengate.server.errors import (
    WrongState,
    invalid,
)
from eigengate.store.records import faces
from eigengate.store.records.audit import Kind
from eigengate.vision import pictures
from eigengate.vision.extractor import Features
from eigengate.vision.face import PIXELS_SHAPE

DEFAULT_COUNT = 16
MAX_COUNT = 400
_EXAMPLES = 200
_RATES = (1e-6, 1e-5, 1e-4, 3e-4, 1e-3, 3e-3, 0.01, 0.03)


@dataclass(frozen=True)
class OperatingPoint:
    false_accept_rate: float
    threshold: float
    expected_miss_rate: float | None


@dataclass(frozen=True)
class ModelPictures:
    mean: bytes
    basis: list[bytes]
    reconstruction: bytes
    spectrum: list[float]
    genuine_scores: list[float]
    impostor_scores: list[float]
    threshold: float
    model: Summary
    operating_points: list[OperatingPoint]
    false_accept_rate: float


def draw(call: Call, name: str, count: int, picture: bytes) -> ModelPictures:
    if not 0 <= count <= MAX_COUNT:
        raise invalid(f"count must be from 1 to {MAX_COUNT}, not {count}")
    loaded = call.services.loaded.newest(name)
    model, pipeline = loaded.matcher.model, loaded.pipeline
    with call.reading(name) as (connection, gallery):
        crops = faces.some(connection, gallery, _EXAMPLES)
    if not (crops and model.summary.faces):
        raise WrongState("NO_FACES", f"the gallery {name!r} has no fitted faces to draw")
    probe = None
    if picture:
        if not (found := pipeline.find(picture).faces):
            raise invalid("the picture shows no face", "NO_FACE")
        probe = pipeline.features(found[0])

    if (
        pipeline.extractor.features is Features.PIXELS
        and model.summary.settings.method is not Method.METRIC
    ):
        drawn = drawing.draw_factors(model, probe)
    else:
        examples = [pipeline.restore(crop) for crop in crops]
        features = np.array([pipeline.features(face) for face in examples])
        portraits = np.array([pipeline.portrait(face) for face in examples])
        drawn = drawing.draw_by_example(model, features, portraits, probe)
    call.record_reading(Kind.MODEL_DRAWN, gallery.name, (), {"people": gallery.people})
    rates = {*_RATES, model.summary.settings.false_accept_rate, loaded.judge.rate}
    return ModelPictures(
        mean=_png(drawn.mean),
        basis=[_png(row) for row in drawn.basis[: count or DEFAULT_COUNT]],
        reconstruction=b"" if drawn.redrawn is None else _png(drawn.redrawn),
        spectrum=model.factors.strengths.tolist(),
        genuine_scores=model.calibration.genuine,
        impostor_scores=model.calibration.impostor,
        threshold=loaded.judge.threshold,
        false_accept_rate=loaded.judge.rate,
        model=model.summary,
        operating_points=[_at(loaded.matcher, rate) for rate in sorted(rates)],
    )


def _at(matcher: Matcher, rate: float) -> OperatingPoint:
    threshold = Judge(matcher, rate).threshold
    return OperatingPoint(rate, threshold, matcher.model.calibration.miss_rate(threshold))


def _png(levels: Floats) -> bytes:
    return pictures.png(np.clip(np.rint(levels), 0, 255).astype(np.uint8).reshape(PIXELS_SHAPE))
