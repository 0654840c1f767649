"""Who a door's frames show."""

from collections.abc import Sequence
from dataclasses import dataclass

from eigengate.recognition.verdicts import at_door
from eigengate.server.access.rules import Reason
from eigengate.server.call import Call
from eigengate.server.loaded import LoadedGallery
from eigengate.store.records.people import Person
from eigengate.vision.errors import PictureError
from eigengate.vision.extractor import Vector

# From the least to the most telling: of several frames, the best one's is given.
_FLAWS = (Reason.UNREADABLE, Reason.NO_FACE, Reason.POOR_QUALITY)


@dataclass(frozen=True)
class Seen:
    """`key` is set exactly when there is no `doubt`. Unlike an id, it never passes to another."""

    doubt: Reason | None
    key: int | None = None
    score: float | None = None
    model: str | None = None


def look(call: Call, gallery: str, frames: Sequence[bytes], holder: Person | None) -> Seen:
    """Whether the frames show `holder`, or with no holder, whom they show."""
    loaded = call.services.loaded.current(gallery)
    matcher, summary = loaded.matcher, loaded.matcher.model.summary
    model = f"{summary.extractor}@{summary.revision}"
    faces, flaw = _faces(call, loaded, frames)
    if not faces:
        return Seen(flaw, model=model)

    found = at_door(matcher, faces, (holder.key, holder.person_id) if holder else None)
    doubt = Reason.CARD_MISMATCH if found.is_another else Reason.UNKNOWN_FACE
    return Seen(doubt if found.key is None else None, found.key, found.score, model)


def _faces(
    call: Call, loaded: LoadedGallery, frames: Sequence[bytes]
) -> tuple[list[Vector], Reason]:
    """The features of each frame's largest face, and what to say if there are none."""
    faces, worst = [], 0
    for frame in dict.fromkeys(frames):
        call.checkpoint()
        try:
            found = loaded.pipeline.find(frame)
        except PictureError:
            continue
        worst = max(worst, 2 if found else 1)
        if found and not found[0].flaw:
            faces.append(loaded.pipeline.measure(found[0]))
    return faces, _FLAWS[worst]
