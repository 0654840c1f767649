"""Whom a door's frames show."""

from collections.abc import Sequence
from dataclasses import dataclass

from eigengate.recognition.sample import Floats
from eigengate.recognition.search.matcher import Candidate, Matcher


@dataclass(frozen=True)
class Finding:
    """`key` is that of the person recognized. `is_another` says it is not the card's holder."""

    key: int | None
    score: float | None
    is_another: bool = False


def at_door(matcher: Matcher, faces: Sequence[Floats], holder: tuple[int, str] | None) -> Finding:
    """`holder` is the key and the id of the card's holder.

    Each frame is another chance for an impostor, so they share the gallery's false accept rate.
    """
    answers = [matcher.identify(face, 1) for face in faces]
    searched = matcher.shared_threshold(len(faces), alone=False)
    named = {
        a.candidates[0].key for a in answers if a.person_id and a.candidates[0].score >= searched
    }
    if holder is None:
        score = _best([candidate for answer in answers for candidate in answer.candidates])
        return Finding(named.pop() if len(named) == 1 else None, score)

    key, person_id = holder
    claims = [matcher.verify(face, person_id).candidates for face in faces]
    score = _best([candidate for claim in claims for candidate in claim])
    if named - {key}:
        return Finding(None, score, is_another=True)
    needed = matcher.shared_threshold(len(faces), alone=True)
    for claim, answer in zip(claims, answers, strict=True):
        # A colleague who looks somewhat like the holder looks more like themselves.
        if claim and claim[0].score >= needed and answer.candidates[0].key == key:
            return Finding(key, score)
    tops = [top for answer in answers for top in answer.candidates if top.key != key]
    return Finding(None, score, any(top.score >= matcher.likely_threshold for top in tops))


def _best(candidates: list[Candidate]) -> float | None:
    return max((candidate.score for candidate in candidates), default=None)
