"""Detect and Compare, which need no gallery and store nothing."""

import functools
from dataclasses import dataclass

from eigengate.recognition.fitting import fit
from eigengate.recognition.sample import Sample
from eigengate.recognition.search.matcher import Matcher
from eigengate.recognition.settings import GallerySettings
from eigengate.recognition.verdicts import Judge, Verdict
from eigengate.server.call import Call
from eigengate.vision.errors import PictureError
from eigengate.vision.extractor import Features, Framing, Vector
from eigengate.vision.face import FaceCrop
from eigengate.vision.pipeline import Pipeline


@dataclass(frozen=True)
class MeasuredFace:
    """A face that is too poor to compare has no features, and a quality of 0."""

    crop: FaceCrop
    features: Vector | None
    quality: float


@dataclass(frozen=True)
class Likeness:
    verdict: Verdict
    score: float | None
    threshold: float
    faces: list[MeasuredFace | None]


def detect(call: Call, picture: bytes) -> tuple[list[MeasuredFace], int]:
    """The largest faces, and how many there are in all."""
    pipeline = call.services.vision.choose(Framing.DETECT, Features.AUTO)
    found = pipeline.survey(picture)
    return [_measured(call, pipeline, face) for face in found.faces], found.total


def compare(call: Call, first: bytes, second: bytes, rate: float | None) -> Likeness:
    pipeline = call.services.vision.choose(Framing.DETECT, Features.AUTO)
    judge, faces = Judge(_of_nobody(pipeline), rate), []
    for which, picture in (("first", first), ("second", second)):
        try:
            found = pipeline.survey(picture, nearest=True).faces
        except PictureError as error:
            raise PictureError(error.flaw, f"in the {which} picture: {error}") from error
        faces.append(_measured(call, pipeline, found[0]) if found else None)
    # The better face serves as the template, so the order of the pictures plays no part.
    rising = sorted(filter(None, faces), key=lambda face: face.quality)
    usable = [face.features for face in rising if face.features is not None]
    if len(usable) < 2:
        verdict = Verdict.POOR_QUALITY if all(faces) else Verdict.NO_FACE
        return Likeness(verdict, None, judge.pair_threshold, faces)
    matched, score = judge.compare(usable[0], Sample.of_one(usable[1][None]))
    return Likeness(
        Verdict.MATCH if matched else Verdict.UNKNOWN, score, judge.pair_threshold, faces
    )


def _measured(call: Call, pipeline: Pipeline, face: FaceCrop) -> MeasuredFace:
    call.checkpoint()
    if face.flaw:
        return MeasuredFace(face, None, 0)
    features = pipeline.measure(face)
    return MeasuredFace(face, features, pipeline.quality(features))


@functools.cache
def _of_nobody(pipeline: Pipeline) -> Matcher:
    """A model that holds only what is built in, as a gallery of one person does."""
    nobody = Sample.of_nobody(pipeline.extractor.size)
    return Matcher.of(fit(nobody, GallerySettings(), pipeline.extractor, revision=0))
