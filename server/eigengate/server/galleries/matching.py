"""Identify and Verify."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from eigengate.recognition import verdicts
from eigengate.recognition.verdicts import Answer, Judge, Liveness, Verdict
from eigengate.server import metrics
from eigengate.server.call import Call
from eigengate.server.errors import WrongState, invalid
from eigengate.server.galleries import adoption
from eigengate.server.loaded import LoadedGallery
from eigengate.store.records import people
from eigengate.store.records.audit import Kind
from eigengate.store.records.keys import Scope
from eigengate.vision.face import Box
from eigengate.vision.liveness.network import AttackDetector
from eigengate.vision.pipeline import MeasuredFace

DEFAULT_TOP = 3
MAX_TOP = MAX_GALLERIES = 100
_VERDICTS = {verdict: metrics.VERDICTS.labels(verdict) for verdict in Verdict}
_SEE_NAMES = {Scope.ENROL, Scope.AUDIT, Scope.ADMIN}
_POOR = Answer(Verdict.POOR_QUALITY, [])


@dataclass(frozen=True)
class NamedCandidate:
    """It is `matched` if a search of its own gallery names it."""

    gallery: str
    person_id: str
    display_name: str
    score: float
    matched: bool


@dataclass(frozen=True)
class AnsweredFace:
    """Verify gives a `score` and no `candidates`."""

    box: Box
    verdict: Verdict
    quality: float = 0.0
    candidates: Sequence[NamedCandidate] = ()
    adopted: bool = False
    score: float | None = None
    liveness: Liveness = Liveness.NOT_CHECKED


@dataclass(frozen=True)
class Search:
    """`faces` are largest first, and may be fewer than the `total`.

    Verify answers for the nearest face alone, and counts the `other_faces` that are near.
    """

    threshold: float
    revision: int
    faces: list[AnsweredFace] = field(default_factory=list)
    total: int = 0
    other_faces: int = 0


def identify(
    call: Call, names: Sequence[str], picture: bytes, top: int, rate: float | None
) -> Search:
    """The threshold and the revision are those of the first gallery."""
    if not 0 <= top <= MAX_TOP:
        raise invalid(f"top must be from 1 to {MAX_TOP}, not {top}")
    searched, top = _searched(call, names), top or DEFAULT_TOP
    first = searched[0]
    if len(searched) > 1:  # Each gallery is another chance for a stranger.
        rate = (rate or min(x.gallery.settings.false_accept_rate for x in searched)) / len(searched)
    judges, found = [Judge(one.matcher, rate) for one in searched], first.pipeline.find(picture)
    call.checkpoint()
    measured = first.pipeline.measure_all(found)
    answers = [
        [_POOR if face.features is None else judge.identify(face.features, top) for judge in judges]
        for face in measured
    ]
    for at, loaded in enumerate(searched):
        _record(call, loaded, Kind.IDENTIFIED, [(x[at].key, x[at]) for x in answers])
    keys = (one.key for each in answers for answer in each for one in answer.candidates)
    known, faces = call.services.loaded.names(keys), []
    for face, each in zip(measured, answers, strict=True):
        candidates = [
            NamedCandidate(loaded.gallery.name, *known[one.key], one.score, one.key == answer.key)
            for loaded, answer in zip(searched, each, strict=True)
            for one in answer.candidates
            if one.key in known
        ]
        if not call.key.scopes & _SEE_NAMES:
            candidates = [replace(one, display_name="") for one in candidates]
        candidates.sort(key=lambda one: (one.matched, one.score), reverse=True)
        matches = sum(one.matched for one in candidates)
        # Whoever matched may have been deleted since.
        otherwise = Verdict.UNKNOWN if each[0].verdict is Verdict.MATCH else each[0].verdict
        adopts = len(searched) == 1 and first.gallery.settings.adopt
        adopted = bool(adopts and (key := each[0].key) and adoption.adopt(call, first, key, face))
        verdict, best = Verdict.MATCH if matches else otherwise, candidates[: max(top, matches)]
        faces.append(AnsweredFace(face.crop.box, verdict, face.quality, best, adopted))
    return _counted(Search(judges[0].threshold, first.gallery.revision, faces, found.total))


def _searched(call: Call, names: Sequence[str]) -> list[LoadedGallery]:
    if len(names) > MAX_GALLERIES:
        raise invalid(f"a search takes at most {MAX_GALLERIES} galleries")
    first, *others = {x.gallery.id: x for x in map(call.services.loaded.current, names)}.values()
    for other in others:
        if other.pipeline is not first.pipeline:
            message = f"{first.gallery.name!r} and {other.gallery.name!r} measure faces differently"
            raise WrongState("EXTRACTORS_DIFFER", f"{message}; search them one by one")
    return [first, *others]


def verify(
    call: Call, name: str, person_id: str, picture: bytes, rate: float | None, *, live: bool
) -> Search:
    """With `live`, only a face that passes as live can match."""
    detector = call.services.vision.needed_detector() if live else None
    with call.reading(name) as (connection, gallery):
        key = people.get(connection, gallery, person_id).key
    loaded = call.services.loaded.current(name)
    judge, near = Judge(loaded.matcher, rate), loaded.pipeline.find(picture, nearest=True).near
    faces = [_verified(judge, loaded.pipeline.measure(x), key, detector) for x in near[:1]]
    _record(call, loaded, Kind.VERIFIED, [(key, next(iter(faces), Answer(Verdict.NO_FACE, [])))])
    revision, others = loaded.gallery.revision, len(near[1:])
    return _counted(Search(judge.pair_threshold, revision, faces, other_faces=others))


def _verified(
    judge: Judge, face: MeasuredFace, key: int, detector: AttackDetector | None
) -> AnsweredFace:
    if face.features is None:
        return AnsweredFace(face.crop.box, Verdict.POOR_QUALITY)
    answer, liveness = judge.verify(face.features, key), Liveness.NOT_CHECKED
    verdict = answer.verdict
    if detector:
        chance = detector.chance_of_life(face.crop)
        liveness = verdicts.liveness([] if chance is None else [chance])
        if liveness is Liveness.FAILED or (chance is None and verdict is Verdict.MATCH):
            verdict = Verdict.NOT_LIVE
    return AnsweredFace(face.crop.box, verdict, face.quality, score=answer.score, liveness=liveness)


def _record(
    call: Call,
    loaded: LoadedGallery,
    kind: Kind,
    outcomes: Sequence[tuple[int | None, Answer | AnsweredFace]],
) -> None:
    """An event for each face, by whom it is about. If that fails, the caller gets no answer."""
    if not loaded.gallery.settings.record_searches:
        return
    summary = loaded.matcher.model.summary
    where = {"gallery": loaded.gallery.name, "model": f"{summary.extractor}@{summary.revision}"}
    with call.writing() as connection:
        for key, one in outcomes or [(None, Answer(Verdict.NO_FACE, []))]:
            detail = {"verdict": one.verdict}
            call.record(connection, kind, detail, **where, person_key=key, score=one.score)


def _counted(search: Search) -> Search:
    _VERDICTS[search.faces[0].verdict if search.faces else Verdict.NO_FACE].inc()
    return search
