"""Enroll."""

import hashlib
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace

import sqlalchemy as sa

from eigengate.recognition import verdicts
from eigengate.recognition.verdicts import Liveness
from eigengate.server.call import Call
from eigengate.server.errors import invalid
from eigengate.server.galleries import guards
from eigengate.server.galleries.guards import Doubt
from eigengate.store.records import faces, people
from eigengate.store.records.audit import Kind
from eigengate.store.records.faces import NewFace
from eigengate.store.records.galleries import Gallery
from eigengate.vision.errors import Flaw, PictureError
from eigengate.vision.extractor import Features, Vector
from eigengate.vision.face import Box, FaceCrop
from eigengate.vision.liveness.network import AttackDetector
from eigengate.vision.pipeline import Pipeline

MAX_PICTURES = 100
_TURNS = [threading.Lock() for _ in range(16)]


@dataclass(frozen=True)
class Acceptance:
    index: int
    face_id: int
    duplicate: bool
    quality: float


@dataclass(frozen=True)
class Rejection:
    index: int
    reason: Flaw | Doubt
    message: str
    resembles: str = ""
    forcible: bool = False
    faces: Sequence[Box] = ()


@dataclass(frozen=True)
class Enrolment:
    accepted: list[Acceptance]
    rejected: list[Rejection]
    revision: int


def enroll(
    call: Call,
    name: str,
    person_id: str,
    pictures: Sequence[bytes],
    *,
    pick: int | None,
    force: bool,
    live: bool,
) -> Enrolment:
    """`pick` is the place of the face to take from a picture that has several, largest first."""
    if not 1 <= len(pictures) <= MAX_PICTURES:
        raise invalid(f"expected 1 to {MAX_PICTURES} pictures, got {len(pictures)}")
    with call.reading(name) as (connection, gallery):
        person_id = people.normalized(person_id)
        if refused := _without_consent(connection, gallery, person_id, len(pictures)):
            return refused
    detector = call.services.vision.needed_detector() if live else None
    pipeline = pipeline_of(call, gallery, force=force)
    usable, flawed = measured(call, pictures, pipeline, pick, force, detector)
    if not usable:
        return Enrolment([], flawed, gallery.revision)
    with checked(call, gallery, person_id, usable, force=force) as (connection, now, doubted):
        if refused := _without_consent(connection, now, person_id, len(pictures)):
            return refused
        for one in doubted:
            del usable[one.index]
        done = store(call, connection, now, person_id, usable, force)
    return replace(done, rejected=sorted(flawed + doubted, key=lambda one: one.index))


def _is_guarded(call: Call, gallery: Gallery, force: bool) -> bool:
    """Pixels tell people apart too poorly to overrule whoever is enrolling them."""
    features = call.services.vision.named(gallery.extractor).extractor.features
    return not force and features is not Features.PIXELS


def pipeline_of(call: Call, gallery: Gallery, *, force: bool) -> Pipeline:
    if _is_guarded(call, gallery, force):
        return call.services.loaded.current(gallery.name).pipeline
    return call.services.vision.named(gallery.extractor)


def measured(
    call: Call,
    pictures: Sequence[bytes],
    pipeline: Pipeline,
    pick: int | None,
    force: bool,
    detector: AttackDetector | None,
) -> tuple[dict[int, NewFace], list[Rejection]]:
    """Each picture by itself, with no regard to the gallery."""
    usable: dict[int, NewFace] = {}
    rejected: list[Rejection] = []
    for index, picture in enumerate(pictures):
        call.checkpoint()
        try:
            outcome = _face_in(index, picture, pipeline, pick, force, detector)
        except PictureError as error:
            outcome = Rejection(index, error.flaw, str(error))
        if isinstance(outcome, Rejection):
            rejected.append(outcome)
        else:
            usable[index] = outcome
    return usable, rejected


@contextmanager
def checked(
    call: Call, gallery: Gallery, person_id: str, usable: dict[int, NewFace], *, force: bool
) -> Iterator[tuple[sa.Connection, Gallery, list[Rejection]]]:
    """A transaction on the gallery as the guards saw it, with the faces that they object to."""
    guarded = _is_guarded(call, gallery, force)
    # Enrolments take turns in this process. Another server's shows in the revision.
    with _TURNS[hash(gallery.id) % len(_TURNS)] if guarded else nullcontext():
        while True:
            call.checkpoint()
            loaded = call.services.loaded.current(gallery.name) if guarded else None
            with call.reading(gallery.name) as (connection, now):
                before = people.find(connection, now, person_id)
            doubts = guards.doubts(call, loaded, person_id, before, usable) if loaded else {}
            doubted = [Rejection(at, **vars(one), forcible=True) for at, one in doubts.items()]
            with call.changing(gallery.name) as (connection, now):
                seen = loaded.gallery if loaded else now
                # The id may have passed to someone else, which changes no revision.
                after = people.find(connection, now, person_id)
                is_same = (before and before.key) == (after and after.key)
                if is_same and (now.id, now.revision) == (seen.id, seen.revision):
                    yield connection, now, doubted
                    return


def _without_consent(
    connection: sa.Connection, gallery: Gallery, person_id: str, pictures: int
) -> Enrolment | None:
    details = person.details if (person := people.find(connection, gallery, person_id)) else None
    if details and details.consent_withdrawn:
        doubt = Doubt.CONSENT_WITHDRAWN
        message = f"{person_id!r} has withdrawn their consent; record a new consent_reference first"
    elif gallery.settings.require_consent and not (details and details.consent_reference.strip()):
        doubt = Doubt.CONSENT_MISSING
        message = f"this gallery requires consent; first give {person_id!r} a consent_reference"
    else:
        return None
    return Enrolment(
        [], [Rejection(at, doubt, message) for at in range(pictures)], gallery.revision
    )


def _face_in(
    index: int,
    picture: bytes,
    pipeline: Pipeline,
    pick: int | None,
    force: bool,
    detector: AttackDetector | None,
) -> NewFace | Rejection:
    found = pipeline.find(picture)
    if len(found.faces) > 1 and pick is None:
        message = f"this picture has {len(found.faces)} faces; choose the one to enrol"
        return Rejection(index, Flaw.SEVERAL_FACES, message, faces=[x.box for x in found.faces])
    face = pipeline.measure(found.picked(pick or 0), to_store=True)
    if face.flaw:
        raise face.flaw
    assert face.features is not None
    chance = detector.chance_of_life(face.crop) if detector else None
    if detector and (chance is None or verdicts.liveness([chance]) is not Liveness.PASSED):
        message = "the face does not pass as live; send a whole frame in colour, from a camera"
        return Rejection(index, Doubt.NOT_LIVE, message)
    if not (force or face.is_recognizable):
        message = "too little of the face shows to recognize it; use a sharp, well lit picture"
        message += " from the front, with nothing covering it"
        return Rejection(index, Flaw.NO_FACE, message, forcible=True)
    return new_face(face.crop, pipeline, face.features)


def new_face(
    face: FaceCrop, pipeline: Pipeline, features: Vector, *, adopted: bool = False
) -> NewFace:
    # Of the pixels, so that a file saved again with other metadata is still the same picture.
    digest = hashlib.sha256(face.crop.tobytes()).hexdigest()
    return NewFace(digest, pipeline.keep(face), pipeline.extractor.name, features, adopted)


def store(
    call: Call,
    connection: sa.Connection,
    gallery: Gallery,
    person_id: str,
    usable: dict[int, NewFace],
    forced: bool,
) -> Enrolment:
    person = people.find(connection, gallery, person_id)
    ids = faces.digests(connection, person) if person else {}
    new = {face.digest: face for face in usable.values() if face.digest not in ids}
    revision = gallery.revision
    if new:
        person = person or people.create(connection, gallery, person_id)
        added, revision = faces.add(connection, gallery, person, list(new.values()))
        ids.update(zip(new, added, strict=True))
        detail = {"face_ids": added, "forced": forced}
        call.record(connection, Kind.ENROLLED, detail, gallery=gallery.name, person_key=person.key)
    accepted = [
        Acceptance(
            index,
            ids[face.digest],
            new.pop(face.digest, None) is None,
            call.services.vision.named(face.extractor).quality(face.features),
        )
        for index, face in usable.items()
    ]
    return Enrolment(accepted, [], revision)
