"""Who a door's frames show."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from eigengate.recognition.verdicts import Judge
from eigengate.server.access.rules import Reason
from eigengate.server.call import Call
from eigengate.server.galleries import adoption
from eigengate.store.records.people import Person
from eigengate.vision.errors import PictureError
from eigengate.vision.extractor import Vector
from eigengate.vision.face import FaceCrop
from eigengate.vision.pipeline import Pipeline

# From the least to the most telling: of several frames, the best one's is given.
_FLAWS = (Reason.UNREADABLE, Reason.NO_FACE, Reason.POOR_QUALITY)


@dataclass(frozen=True)
class Seen:
    """`key` is set exactly when there is no `doubt`. Unlike an id, it never passes to another.

    It holds as of the gallery's `revision`. `adopt` adds the best frame to that person's
    faces, if the match is sure enough.
    """

    doubt: Reason | None
    key: int | None = None
    score: float | None = None
    model: str | None = None
    revision: int = 0
    adopt: Callable[[], bool] | None = None


def look(call: Call, gallery: str, frames: Sequence[bytes], holder: Person | None) -> Seen:
    """Whether the frames show `holder`, or with no holder, whom they show."""
    loaded = call.services.loaded.current(gallery, urgent=True)
    pipeline, summary = loaded.pipeline, loaded.matcher.model.summary
    model = f"{summary.extractor}@{summary.revision}"
    measured, flaw = _faces(call, pipeline, frames)
    if not measured:
        return Seen(flaw, model=model)
    faces, features = [face for face, _ in measured], np.array([row for _, row in measured])
    qualities = [pipeline.quality(row) for row in features]
    # A door keeps to the rate even where the gallery's threshold is at the equal error.
    judge = Judge(loaded.matcher, loaded.gallery.settings.false_accept_rate)
    found = judge.at_door(features, qualities, holder.person_id if holder else None)
    # The holder's id may have passed to another person since the card was looked up.
    if not found.person or (holder and holder.key != found.person.key):
        doubt = Reason.CARD_MISMATCH if found.is_another else Reason.UNKNOWN_FACE
        return Seen(doubt, None, found.score, model)
    best, adopt = int(np.argmax(qualities)), None
    if holder and loaded.gallery.settings.adopt:
        adopt = partial(adoption.adopt, call, loaded, holder.person_id, faces[best], features[best])
    return Seen(None, found.person.key, found.score, model, loaded.gallery.revision, adopt)


def _faces(
    call: Call, pipeline: Pipeline, frames: Sequence[bytes]
) -> tuple[list[tuple[FaceCrop, Vector]], Reason]:
    """Each frame's largest face with its features, and what to say if there are none."""
    faces, worst = [], 0
    for frame in dict.fromkeys(frames):
        call.checkpoint()
        try:
            found = pipeline.find(frame)
        except PictureError:
            continue
        worst = max(worst, 2 if found else 1)
        if found and not found[0].flaw:
            features = pipeline.measure(found[0])
            if pipeline.is_recognizable(features):
                faces.append((found[0], features))
    return faces, _FLAWS[worst]
