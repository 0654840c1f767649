"""Who a door's frames show."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np

from eigengate.recognition import verdicts
from eigengate.recognition.verdicts import Finding, Judge, Liveness
from eigengate.server.access.rules import Mode, Reason, Rules
from eigengate.server.call import Call
from eigengate.server.galleries import adoption
from eigengate.store.records.doors import Door
from eigengate.store.records.people import Person
from eigengate.vision.errors import PictureError
from eigengate.vision.face import FaceCrop
from eigengate.vision.liveness import depth
from eigengate.vision.liveness.network import AttackDetector
from eigengate.vision.networks import threads
from eigengate.vision.pipeline import MeasuredFace, Pipeline

# From the least to the most telling: of several frames, the best one's is given.
_FLAWS = (Reason.UNREADABLE, Reason.NO_FACE, Reason.POOR_QUALITY)


@dataclass(frozen=True)
class Frames:
    """As in the protocol's `DecideRequest`."""

    pictures: Sequence[bytes]
    depth_only: Collection[int] = ()
    depth: bool = False
    are_late: bool = False

    @property
    def matched(self) -> list[bytes]:
        return [one for at, one in enumerate(self.pictures) if at not in self.depth_only]


@dataclass(frozen=True)
class Comparison:
    """What the frames show, as of the gallery's `revision`.

    key: whoever was recognized. With no `doubt` there is one, and it is the card's holder if there
        is a card. Unlike an id, a key never passes to another person.
    adopt: adds the best live frame to that person's faces, if the match is sure enough.
    """

    doubt: Reason | None
    key: int | None = None
    score: float | None = None
    threshold: float | None = None
    model: str | None = None
    revision: int = 0
    liveness: Liveness = Liveness.NOT_CHECKED
    other_faces: int | None = None
    adopt: Callable[[], bool] | None = None


@dataclass(frozen=True)
class _Frame:
    """Its largest face if that is usable, or else the `flaw`, and how many `others` are near."""

    flaw: Reason
    others: int = 0
    face: MeasuredFace | None = None


def look(call: Call, door: Door, frames: Frames, holder: Person | None) -> Comparison:
    """Whether the frames show `holder`, or with no holder, whom they show."""
    loaded, rules = call.services.loaded.current(door.gallery, urgent=True), Rules.parse(door.rules)
    summary = loaded.matcher.model.summary
    pictures = list(dict.fromkeys(frames.matched))
    each = threads.together(partial(_frame, call, loaded.pipeline), pictures)
    usable, flaw, others = _faces(each)
    measured = {picture: frame.face for picture, frame in zip(pictures, each, strict=True)}
    model = f"{summary.extractor}@{summary.revision}"
    seen = Comparison(flaw, model=model, revision=loaded.gallery.revision, other_faces=others)
    if not usable:
        return replace(seen, doubt=Reason.LATE_FRAMES) if frames.are_late else seen
    detector = call.services.vision.attack_detector
    is_checked = rules.checks_liveness(needs_model=door.needs_model, has_model=bool(detector))
    usable, live, liveness = _judged(usable, detector if is_checked else None)
    # A door keeps to the rate even where the gallery's threshold is at the equal error.
    judge = Judge(
        loaded.matcher, rules.false_accept_rate or loaded.gallery.settings.false_accept_rate
    )
    claimed = holder.key if holder else None
    found = _whom(judge, usable, claimed)
    # Or a live stranger could lend their liveness to a photograph of someone who may enter.
    if found.person and 0 < len(live) < len(usable):
        alone = _whom(judge, live, claimed)
        if not alone.person or alone.person.key != found.person.key:
            found, liveness = alone, Liveness.FAILED
    threshold = judge.pair_threshold if holder else judge.threshold
    seen = replace(seen, score=found.score, threshold=threshold, liveness=liveness)

    if liveness is Liveness.FAILED:
        return replace(seen, doubt=Reason.NOT_LIVE)
    if not found.person:
        doubt = Reason.CARD_MISMATCH if found.is_another else Reason.UNKNOWN_FACE
        return replace(seen, doubt=doubt, key=found.other.key if found.other else None)
    if is_checked and liveness is Liveness.NOT_CHECKED:
        return replace(seen, doubt=Reason.NOT_LIVE)
    needs_depth = (
        is_checked and not rules.skip_depth and (frames.depth or rules.mode is Mode.FACE_ONLY)
    )
    if needs_depth and not _has_depth(loaded.pipeline, judge, frames, measured, found.person.key):
        return replace(seen, doubt=Reason.TURN_HEAD, liveness=Liveness.NOT_CHECKED)
    best, adopt = max(live, key=lambda face: face.quality), None
    if holder and loaded.gallery.settings.adopt:
        adopt = partial(adoption.adopt, call, loaded, holder.key, best)
    return replace(seen, doubt=None, key=found.person.key, adopt=adopt)


def _has_depth(
    pipeline: Pipeline,
    judge: Judge,
    frames: Frames,
    measured: Mapping[bytes, MeasuredFace | None],
    key: int,
) -> bool:
    """Whether three views show depth, and each shows that person. Or a stranger could turn their
    head beside a photograph."""
    known = [face for face in measured.values() if face]

    def view(picture: bytes) -> FaceCrop | None:
        if picture in measured:
            return face.crop if (face := measured[picture]) else None
        with suppress(PictureError):
            return pipeline.find_like(picture, known[0].crop)
        return None

    @cache
    def is_own(at: int) -> bool:
        face = next((x for x in known if x.crop is views[at]), None) or pipeline.measure(views[at])
        features = np.array([one.features for one in (*known, face) if one.is_recognizable])
        return len(known) in judge.showing(features, key)

    views = [one for one in threads.together(view, frames.pictures) if one]
    return any(all(map(is_own, three)) for three in depth.turns(views))


def _whom(judge: Judge, faces: list[MeasuredFace], holder: int | None) -> Finding:
    return judge.at_door(np.array([face.features for face in faces]), holder)


def _faces(frames: list[_Frame]) -> tuple[list[MeasuredFace], Reason, int]:
    """Each frame's largest face, what to say if there are none, and how many others were near."""
    faces = [frame.face for frame in frames if frame.face]
    worst = max((frame.flaw for frame in frames), key=_FLAWS.index, default=Reason.NO_FACE)
    others = max((frame.others for frame in frames), default=0)
    return [faces[at] for at in verdicts.usable([face.quality for face in faces])], worst, others


def _frame(call: Call, pipeline: Pipeline, picture: bytes) -> _Frame:
    call.checkpoint()
    try:
        near = pipeline.find(picture, nearest=True).near
    except PictureError:
        return _Frame(Reason.UNREADABLE)
    if not near:
        return _Frame(Reason.NO_FACE)
    face = pipeline.measure(near[0])
    return _Frame(Reason.POOR_QUALITY, len(near) - 1, face if face.is_recognizable else None)


def _judged(
    faces: list[MeasuredFace], detector: AttackDetector | None
) -> tuple[list[MeasuredFace], list[MeasuredFace], Liveness]:
    """The faces to match, those of them that do not fail by themselves, and the liveness of all.

    If any can be judged, the others take no part.
    """
    chances = [(face, detector.chance_of_life(face.crop)) for face in faces] if detector else []
    if not (judged := [(face, chance) for face, chance in chances if chance is not None]):
        return faces, faces, Liveness.NOT_CHECKED
    live = [face for face, chance in judged if verdicts.liveness([chance]) is Liveness.PASSED]
    return [face for face, _ in judged], live, verdicts.liveness([chance for _, chance in judged])
