"""Enroll."""

import hashlib
import threading
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass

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
        person_id = people.resolved(connection, gallery, person_id)
        if refused := _without_consent(connection, gallery, person_id, len(pictures)):
            return refused
    pipeline = call.services.vision.named(gallery.extractor)
    detector = call.services.vision.needed_detector() if live else None
    # Pixels tell people apart too poorly to overrule whoever is enrolling them.
    guarded = not force and pipeline.extractor.features is not Features.PIXELS
    if guarded:
        pipeline = call.services.loaded.current(name).pipeline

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
    if not usable:
        return Enrolment([], rejected, gallery.revision)

    # Enrolments take turns in this process. Another server's shows in the revision.
    with _TURNS[hash(gallery.id) % len(_TURNS)] if guarded else nullcontext():
        while True:
            call.checkpoint()
            loaded = call.services.loaded.current(name) if guarded else None
            doubts = guards.doubts(call, loaded, person_id, usable) if loaded else {}
            kept = {index: face for index, face in usable.items() if index not in doubts}
            with call.changing(name) as (connection, now):
                if loaded and (now.id, now.revision) != (
                    loaded.gallery.id,
                    loaded.gallery.revision,
                ):
                    continue
                if refused := _without_consent(connection, now, person_id, len(pictures)):
                    return refused
                ids, revision = _store(call, connection, now, person_id, kept, force)
            break
    accepted = [Acceptance(i, *ids[i], pipeline.quality(face.features)) for i, face in kept.items()]
    rejected += [Rejection(index, **vars(doubt), forcible=True) for index, doubt in doubts.items()]
    return Enrolment(accepted, sorted(rejected, key=lambda one: one.index), revision)


def _without_consent(
    connection: sa.Connection, gallery: Gallery, person_id: str, pictures: int
) -> Enrolment | None:
    person = people.find(connection, gallery, person_id)
    if not (person and person.details.consent_withdrawn):
        return None
    message = f"{person_id!r} has withdrawn their consent; record a new consent_reference first"
    rejected = [Rejection(index, Doubt.CONSENT_WITHDRAWN, message) for index in range(pictures)]
    return Enrolment([], rejected, gallery.revision)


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


def _store(
    call: Call,
    connection: sa.Connection,
    gallery: Gallery,
    person_id: str,
    usable: dict[int, NewFace],
    forced: bool,
) -> tuple[dict[int, tuple[int, bool]], int]:
    """Each picture's face id and whether it was there already, and the gallery's revision."""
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
    stored = {
        index: (ids[face.digest], new.pop(face.digest, None) is None)
        for index, face in usable.items()
    }
    return stored, revision
