"""Detect and Compare, which need no gallery and store nothing."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

from eigengate.recognition.fitting import fit
from eigengate.recognition.sample import Sample
from eigengate.recognition.search.matcher import Matcher
from eigengate.recognition.settings import GallerySettings
from eigengate.recognition.verdicts import Judge, Verdict
from eigengate.server.call import Call
from eigengate.vision.errors import PictureError
from eigengate.vision.extractor import Features, Framing
from eigengate.vision.face import Box
from eigengate.vision.pipeline import MeasuredFace, Pipeline


@dataclass(frozen=True)
class Side:
    """The face that Compare took from a picture, or else the `several` that it could have."""

    face: MeasuredFace | None = None
    several: Sequence[Box] = ()


@dataclass(frozen=True)
class Likeness:
    verdict: Verdict
    score: float | None
    threshold: float
    sides: list[Side]


def detect(call: Call, picture: bytes) -> tuple[list[MeasuredFace], int]:
    """The largest faces, and how many there are in all."""
    pipeline = call.services.vision.choose(Framing.DETECT, Features.AUTO)
    found = pipeline.find(picture)
    call.checkpoint()
    return pipeline.measure_all(found), found.total


def compare(
    call: Call, pictures: Sequence[bytes], picks: Sequence[int | None], rate: float | None
) -> Likeness:
    pipeline = call.services.vision.choose(Framing.DETECT, Features.AUTO)
    judge, sides = Judge(_of_nobody(pipeline), rate), []
    for which, picture, pick in zip(("first", "second"), pictures, picks, strict=True):
        call.checkpoint()
        try:
            sides.append(_side(pipeline, picture, pick))
        except PictureError as error:
            raise PictureError(error.flaw, f"in the {which} picture: {error}") from error
    # The better face serves as the template, so the order of the pictures plays no part.
    rising = sorted((side.face for side in sides if side.face), key=lambda face: face.quality)
    usable = [face.features for face in rising if face.features is not None]
    verdict, score = Verdict.POOR_QUALITY, None
    if not all(side.face or side.several for side in sides):
        verdict = Verdict.NO_FACE
    elif any(side.several for side in sides):
        verdict = Verdict.SEVERAL_FACES
    elif len(usable) == 2:
        matched, score = judge.compare(usable[0], Sample.of_one(usable[1][None]))
        verdict = Verdict.MATCH if matched else Verdict.UNKNOWN
    return Likeness(verdict, score, judge.pair_threshold, sides)


def _side(pipeline: Pipeline, picture: bytes, pick: int | None) -> Side:
    """The largest face may be a photograph that someone holds up, so it is not simply taken."""
    found = pipeline.find(picture, nearest=not pick)
    if pick is None and len(found.near) > 1:
        return Side(several=[face.box for face in found.faces])
    return Side(pipeline.measure(found.picked(pick or 0))) if found.faces else Side()


@functools.cache
def _of_nobody(pipeline: Pipeline) -> Matcher:
    """A model that holds only what is built in, as a gallery of one person does."""
    nobody = Sample.of_nobody(pipeline.extractor.size)
    return Matcher.of(fit(nobody, GallerySettings(), pipeline.extractor, revision=0))
