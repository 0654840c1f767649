"""Identify and Verify."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from eigengate.recognition import verdicts
from eigengate.recognition.verdicts import Answer, Judge, Liveness, Verdict
from eigengate.server import metrics
from eigengate.server.call import Call
from eigengate.server.errors import invalid
from eigengate.server.galleries import adoption
from eigengate.store.records import people
from eigengate.store.records.keys import Scope
from eigengate.vision.face import Box
from eigengate.vision.liveness.network import AttackDetector
from eigengate.vision.pipeline import MeasuredFace

DEFAULT_TOP = 3
MAX_TOP = 100
_VERDICTS = {verdict: metrics.VERDICTS.labels(verdict) for verdict in Verdict}
_SEE_NAMES = {Scope.ENROL, Scope.AUDIT, Scope.ADMIN}
_POOR = Answer(Verdict.POOR_QUALITY, [])


@dataclass(frozen=True)
class AnsweredFace:
    box: Box
    answer: Answer
    quality: float = 0.0
    adopted: bool = False
    liveness: Liveness = Liveness.NOT_CHECKED


@dataclass(frozen=True)
class Search:
    """`faces` are largest first, and may be fewer than the `total`. Names are by people's keys.

    Verify answers for the nearest face alone, and counts the `other_faces` that are near.
    """

    faces: list[AnsweredFace]
    threshold: float
    revision: int
    total: int = 0
    display_names: Mapping[int, str] = field(default_factory=dict)
    other_faces: int = 0


def identify(call: Call, name: str, picture: bytes, top: int, rate: float | None) -> Search:
    if not 0 <= top <= MAX_TOP:
        raise invalid(f"top must be from 1 to {MAX_TOP}, not {top}")
    loaded = call.services.loaded.current(name)
    judge, found, faces = Judge(loaded.matcher, rate), loaded.pipeline.find(picture), []
    call.checkpoint()
    for face in loaded.pipeline.measure_all(found):
        answer = (
            _POOR if face.features is None else judge.identify(face.features, top or DEFAULT_TOP)
        )
        adopted = False
        if answer.person_id and loaded.gallery.settings.adopt:
            adopted = adoption.adopt(call, loaded, answer.person_id, face)
        faces.append(AnsweredFace(face.crop.box, answer, face.quality, adopted))
    names = {}
    keys = {candidate.key for face in faces for candidate in face.answer.candidates}
    if keys and call.key.scopes & _SEE_NAMES:
        names = call.services.database.confirm(people.display_names, frozenset(keys))
    return _counted(Search(faces, judge.threshold, loaded.gallery.revision, found.total, names))


def verify(
    call: Call, name: str, person_id: str, picture: bytes, rate: float | None, *, live: bool
) -> Search:
    """With `live`, only a face that passes as live can match."""
    detector = call.services.vision.needed_detector() if live else None
    with call.reading(name) as (connection, gallery):
        person = people.get(connection, gallery, person_id)
    loaded = call.services.loaded.current(name)
    judge, near = Judge(loaded.matcher, rate), loaded.pipeline.find(picture, nearest=True).near
    faces = [
        _verified(judge, loaded.pipeline.measure(x), person.person_id, detector) for x in near[:1]
    ]
    revision, others = loaded.gallery.revision, len(near[1:])
    return _counted(Search(faces, judge.pair_threshold, revision, other_faces=others))


def _verified(
    judge: Judge, face: MeasuredFace, person_id: str, detector: AttackDetector | None
) -> AnsweredFace:
    if face.features is None:
        return AnsweredFace(face.crop.box, _POOR)
    answer, liveness = judge.verify(face.features, person_id), Liveness.NOT_CHECKED
    if detector:
        chance = detector.chance_of_life(face.crop)
        liveness = verdicts.liveness([] if chance is None else [chance])
        if liveness is Liveness.FAILED or (chance is None and answer.person_id):
            answer = Answer(Verdict.NOT_LIVE, answer.candidates)
    return AnsweredFace(face.crop.box, answer, face.quality, liveness=liveness)


def _counted(search: Search) -> Search:
    _VERDICTS[search.faces[0].answer.verdict if search.faces else Verdict.NO_FACE].inc()
    return search
