"""Who a door's frames show."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from eigengate.recognition import verdicts
from eigengate.recognition.verdicts import Judge, Liveness
from eigengate.server.access.rules import LivenessRule, Reason, Rules
from eigengate.server.call import Call
from eigengate.server.galleries import adoption
from eigengate.store.records.people import Person
from eigengate.vision.errors import PictureError
from eigengate.vision.extractor import Vector
from eigengate.vision.face import FaceCrop
from eigengate.vision.liveness import AttackDetector
from eigengate.vision.networks import threads
from eigengate.vision.pipeline import Pipeline

# From the least to the most telling: of several frames, the best one's is given.
_FLAWS = (Reason.UNREADABLE, Reason.NO_FACE, Reason.POOR_QUALITY)


@dataclass(frozen=True)
class Seen:
    """What the frames show, as of the gallery's `revision`.

    key: whoever was recognized. With no `doubt` there is one, and it is the card's holder if there
        is a card. Unlike an id, a key never passes to another person.
    adopt: adds the best frame to that person's faces, if the match is sure enough.
    """

    doubt: Reason | None
    key: int | None = None
    score: float | None = None
    model: str | None = None
    revision: int = 0
    liveness: Liveness = Liveness.NOT_CHECKED
    other_faces: int | None = None
    adopt: Callable[[], bool] | None = None


@dataclass(frozen=True)
class _Frame:
    face: FaceCrop
    features: Vector
    quality: float


@dataclass(frozen=True)
class _Shown:
    """A frame's largest face if it is usable, or else the `flaw`, and the `others` near it."""

    flaw: Reason
    others: int = 0
    frame: _Frame | None = None


def look(
    call: Call, gallery: str, frames: Sequence[bytes], holder: Person | None, rules: Rules
) -> Seen:
    """Whether the frames show `holder`, or with no holder, whom they show."""
    loaded = call.services.loaded.current(gallery, urgent=True)
    summary = loaded.matcher.model.summary
    usable, flaw, others = _faces(call, loaded.pipeline, frames)
    model = f"{summary.extractor}@{summary.revision}"
    seen = Seen(flaw, model=model, revision=loaded.gallery.revision, other_faces=others)
    if not usable:
        return seen
    detector = None if rules.liveness is LivenessRule.OFF else call.services.vision.attack_detector
    usable, liveness = _judged(usable, detector)
    # A door keeps to the rate even where the gallery's threshold is at the equal error.
    judge = Judge(
        loaded.matcher, rules.false_accept_rate or loaded.gallery.settings.false_accept_rate
    )
    claimed = holder.person_id if holder else None
    found = judge.at_door(np.array([one.features for one in usable]), claimed)
    threshold = judge.pair_threshold if holder else judge.threshold
    if loaded.pipeline.embedder and verdicts.is_close_call(found.score, threshold):
        again = [loaded.pipeline.second_look(one.face) for one in usable]
        found = judge.at_door(np.array(again), claimed)
    seen = replace(seen, score=found.score, liveness=liveness)

    if liveness is Liveness.FAILED:
        return replace(seen, doubt=Reason.NOT_LIVE)
    # The holder's id may have passed to another person since the card was looked up.
    if not found.person or (holder and holder.key != found.person.key):
        doubt = Reason.CARD_MISMATCH if found.is_another else Reason.UNKNOWN_FACE
        return replace(seen, doubt=doubt, key=found.other.key if found.other else None)
    if liveness is Liveness.NOT_CHECKED and (detector or rules.liveness is LivenessRule.REQUIRED):
        return replace(seen, doubt=Reason.NOT_LIVE)
    best, adopt = max(usable, key=lambda one: one.quality), None
    if holder and loaded.gallery.settings.adopt:
        adopt = partial(adoption.adopt, call, loaded, holder.person_id, best.face, best.features)
    return replace(seen, doubt=None, key=found.person.key, adopt=adopt)


def _faces(
    call: Call, pipeline: Pipeline, frames: Sequence[bytes]
) -> tuple[list[_Frame], Reason, int]:
    """Each frame's largest face, what to say if there are none, and how many others were near."""
    shown = threads.together(partial(_shown, call, pipeline), list(dict.fromkeys(frames)))
    usable = [one.frame for one in shown if one.frame]
    worst = max((one.flaw for one in shown), key=_FLAWS.index, default=Reason.NO_FACE)
    others = max((one.others for one in shown), default=0)
    kept = verdicts.usable([one.quality for one in usable])
    return [usable[at] for at in kept], worst, others


def _shown(call: Call, pipeline: Pipeline, frame: bytes) -> _Shown:
    call.checkpoint()
    try:
        found = pipeline.survey(frame, nearest=True).faces
    except PictureError:
        return _Shown(Reason.UNREADABLE)
    if not found:
        return _Shown(Reason.NO_FACE)
    others = sum(2 * face.box.width >= found[0].box.width for face in found[1:])
    if found[0].flaw or not pipeline.is_recognizable(features := pipeline.measure(found[0])):
        return _Shown(Reason.POOR_QUALITY, others)
    return _Shown(
        Reason.POOR_QUALITY, others, _Frame(found[0], features, pipeline.quality(features))
    )


def _judged(frames: list[_Frame], detector: AttackDetector | None) -> tuple[list[_Frame], Liveness]:
    """The frames to match, and their liveness. If any can be judged, the others take no part."""
    views = [(one, detector.view(one.face)) for one in frames] if detector else []
    judged = [(one, view) for one, view in views if view is not None]
    if not (detector and judged):
        return frames, Liveness.NOT_CHECKED
    chances = [detector.chance_of_life(view) for _, view in judged]
    return [one for one, _ in judged], verdicts.liveness(chances)
