"""Identify and Verify."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from eigengate.recognition import verdicts
from eigengate.recognition.scoring.formula import needs_texture
from eigengate.recognition.verdicts import Answer, Judge, Liveness, Verdict
from eigengate.server import metrics
from eigengate.server.call import Call
from eigengate.server.errors import invalid
from eigengate.server.galleries import adoption
from eigengate.store.records import people
from eigengate.store.records.keys import Scope
from eigengate.vision.errors import ExtractorMissing
from eigengate.vision.face import Box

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
    """`faces` are largest first, and may be fewer than the `total`. Names are by people's keys."""

    faces: list[AnsweredFace]
    threshold: float
    revision: int
    total: int = 0
    display_names: Mapping[int, str] = field(default_factory=dict)


def identify(call: Call, name: str, picture: bytes, top: int, rate: float | None) -> Search:
    if not 0 <= top <= MAX_TOP:
        raise invalid(f"top must be from 1 to {MAX_TOP}, not {top}")
    loaded = call.services.loaded.current(name)
    # A face that may be adopted is placed and measured in full.
    quick = not loaded.gallery.settings.adopt
    judge, faces = Judge(loaded.matcher, rate), []
    found, rule = loaded.pipeline.survey(picture, quick=quick), needs_texture if quick else None
    call.checkpoint()
    for face, features in zip(
        found.faces, loaded.pipeline.measure_all(found.faces, rule), strict=True
    ):
        if features is None:
            faces.append(AnsweredFace(face.box, _POOR))
            continue
        answer = judge.identify(features, top or DEFAULT_TOP)
        if loaded.pipeline.embedder and verdicts.is_close_call(answer.score, judge.threshold):
            answer = judge.identify(loaded.pipeline.second_look(face), top or DEFAULT_TOP)
        adopted = False
        if answer.person_id and loaded.gallery.settings.adopt:
            adopted = adoption.adopt(call, loaded, answer.person_id, face, features)
        faces.append(AnsweredFace(face.box, answer, loaded.pipeline.quality(features), adopted))
    names = {}
    keys = {candidate.key for face in faces for candidate in face.answer.candidates}
    if keys and call.key.scopes & _SEE_NAMES:
        names = call.services.database.confirm(people.display_names, frozenset(keys))
    return _counted(Search(faces, judge.threshold, loaded.gallery.revision, found.total, names))


def verify(
    call: Call, name: str, person_id: str, picture: bytes, rate: float | None, *, live: bool
) -> Search:
    """With `live`, only a face that passes as live can match."""
    detector = call.services.vision.attack_detector if live else None
    if live and not detector:
        raise ExtractorMissing("this server lacks the liveness model: run `eigengate models pull`")
    with call.reading(name) as (connection, gallery):
        person = people.get(connection, gallery, person_id)
    loaded = call.services.loaded.current(name)
    judge, faces = Judge(loaded.matcher, rate), []
    for face in loaded.pipeline.survey(picture, quick=True, nearest=True).faces[:1]:
        if face.flaw:
            faces.append(AnsweredFace(face.box, _POOR))
            continue
        features = loaded.pipeline.measure(face, needs_texture)
        answer = judge.verify(features, person.person_id)
        if loaded.pipeline.embedder and verdicts.is_close_call(answer.score, judge.pair_threshold):
            answer = judge.verify(loaded.pipeline.second_look(face), person.person_id)
        liveness = Liveness.NOT_CHECKED
        if detector:
            view = detector.view(face)
            liveness = verdicts.liveness([] if view is None else [detector.chance_of_life(view)])
            if liveness is Liveness.FAILED or (view is None and answer.person_id):
                answer = Answer(Verdict.NOT_LIVE, answer.candidates)
        quality = loaded.pipeline.quality(features)
        faces.append(AnsweredFace(face.box, answer, quality, liveness=liveness))
    return _counted(Search(faces, judge.pair_threshold, loaded.gallery.revision))


def _counted(search: Search) -> Search:
    _VERDICTS[search.faces[0].answer.verdict if search.faces else Verdict.NO_FACE].inc()
    return search
