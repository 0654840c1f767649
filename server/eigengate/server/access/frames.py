"""Who a door's frames show."""

from collections.abc import Sequence
from dataclasses import dataclass

from eigengate.recognition.matcher import Candidate
from eigengate.server.access.rules import Reason
from eigengate.server.call import Call
from eigengate.server.views import View
from eigengate.store.people import Person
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
    """Whether the frames show `holder`, or with no holder, whom they show.

    Each frame is another chance for a stranger, so they share the gallery's false accept rate.
    """
    view = call.services.views.current(gallery)
    matcher, summary = view.matcher, view.matcher.model.summary
    model = f"{summary.extractor}@{summary.revision}"
    faces, flaw = _faces(call, view, frames)
    if not faces:
        return Seen(flaw, model=model)

    answers = [matcher.identify(face, 1) for face in faces]
    searched = matcher.shared_threshold(len(faces), alone=False)
    named = {
        a.candidates[0].key for a in answers if a.person_id and a.candidates[0].score >= searched
    }
    if holder is None:
        score = _best([candidate for answer in answers for candidate in answer.candidates])
        if len(named) == 1:
            return Seen(None, named.pop(), score, model)
        return Seen(Reason.UNKNOWN_FACE, None, score, model)

    claims = [matcher.verify(face, holder.person_id).candidates for face in faces]
    score = _best([candidate for claim in claims for candidate in claim])
    if named - {holder.key}:
        return Seen(Reason.CARD_MISMATCH, None, score, model)
    needed = matcher.shared_threshold(len(faces), alone=True)
    for claim, answer in zip(claims, answers, strict=True):
        # A colleague who looks somewhat like the holder looks more like themselves.
        if claim and claim[0].score >= needed and answer.candidates[0].key == holder.key:
            return Seen(None, holder.key, score, model)
    tops = [top for answer in answers for top in answer.candidates if top.key != holder.key]
    another = any(top.score >= matcher.likely_threshold for top in tops)
    return Seen(Reason.CARD_MISMATCH if another else Reason.UNKNOWN_FACE, None, score, model)


def _faces(call: Call, view: View, frames: Sequence[bytes]) -> tuple[list[Vector], Reason]:
    """The features of each frame's largest face, and what to say if there are none."""
    faces, worst = [], 0
    for frame in dict.fromkeys(frames):
        call.checkpoint()
        try:
            found = view.pipeline.find(frame)
        except PictureError:
            continue
        worst = max(worst, 2 if found else 1)
        if found and not found[0].flaw:
            faces.append(view.pipeline.measure(found[0]))
    return faces, _FLAWS[worst]


def _best(candidates: list[Candidate]) -> float | None:
    return max((candidate.score for candidate in candidates), default=None)
