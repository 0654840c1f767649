"""Identify and Verify."""

from dataclasses import dataclass

from eigengate.recognition.matcher import Answer, Verdict
from eigengate.server import adoption, metrics
from eigengate.server.call import Call
from eigengate.server.errors import invalid
from eigengate.store import people
from eigengate.vision.pipeline import Box

DEFAULT_TOP = 3
MAX_TOP = 100
_VERDICTS = {verdict: metrics.VERDICTS.labels(verdict) for verdict in Verdict}
_POOR = Answer(Verdict.POOR_QUALITY, [])


@dataclass(frozen=True)
class Sighting:
    box: Box
    answer: Answer
    adopted: bool = False


@dataclass(frozen=True)
class Search:
    """`sightings` are largest first."""

    sightings: list[Sighting]
    threshold: float
    revision: int


def identify(call: Call, name: str, picture: bytes, top: int) -> Search:
    if not 0 <= top <= MAX_TOP:
        raise invalid(f"top must be from 1 to {MAX_TOP}, not {top}")
    view = call.services.views.current(name)
    sightings = []
    for face in view.pipeline.find(picture):
        call.checkpoint()
        if face.flaw:
            sightings.append(Sighting(face.box, _POOR))
            continue
        features = view.pipeline.measure(face)
        answer = view.matcher.identify(features, top or DEFAULT_TOP)
        adopted = False
        if answer.person_id and view.gallery.settings.adopt:
            adopted = adoption.adopt(call, view, answer.person_id, face, features)
        sightings.append(Sighting(face.box, answer, adopted))
    return _counted(Search(sightings, view.matcher.threshold, view.gallery.revision))


def verify(call: Call, name: str, person_id: str, picture: bytes) -> Search:
    with call.reading(name) as (connection, gallery):
        person = people.get(connection, gallery, person_id)
    view = call.services.views.current(name)
    sightings = []
    for face in view.pipeline.find(picture)[:1]:
        answer = (
            _POOR
            if face.flaw
            else view.matcher.verify(view.pipeline.measure(face), person.person_id)
        )
        sightings.append(Sighting(face.box, answer))
    return _counted(Search(sightings, view.matcher.pair_threshold, view.gallery.revision))


def _counted(search: Search) -> Search:
    _VERDICTS[search.sightings[0].answer.verdict if search.sightings else Verdict.NO_FACE].inc()
    return search
