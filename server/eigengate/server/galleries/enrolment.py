"""Enroll."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from eigengate.recognition import consistency
from eigengate.server.call import Call
from eigengate.server.errors import invalid
from eigengate.store.records import faces, galleries, people
from eigengate.store.records.audit import Kind
from eigengate.store.records.faces import NewFace
from eigengate.vision.errors import Flaw, PictureError
from eigengate.vision.extractor import Features, Vector
from eigengate.vision.face import FaceCrop
from eigengate.vision.pipeline import Pipeline

MAX_PICTURES = 100


class Doubt(StrEnum):
    """Why a good picture was refused. The caller may overrule these."""

    ENROLLED_AS_SOMEONE_ELSE = "enrolled_as_someone_else"
    NOT_THIS_PERSON = "not_this_person"


@dataclass(frozen=True)
class Acceptance:
    index: int
    face_id: int
    duplicate: bool


@dataclass(frozen=True)
class Rejection:
    index: int
    reason: Flaw | Doubt
    message: str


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
    pick_largest: bool,
    force: bool,
) -> Enrolment:
    if not 1 <= len(pictures) <= MAX_PICTURES:
        raise invalid(f"expected 1 to {MAX_PICTURES} pictures, got {len(pictures)}")
    person_id = people.normalized(person_id)
    gallery = call.services.database.confirm(galleries.get, name)
    pipeline = call.services.vision.named(gallery.extractor)
    # Pixels tell people apart too poorly to overrule whoever is enrolling them.
    guarded = not force and pipeline.extractor.features is not Features.PIXELS
    if guarded:
        pipeline = call.services.loaded.current(name).pipeline

    usable: dict[int, NewFace] = {}
    rejected: list[Rejection] = []
    for index, picture in enumerate(pictures):
        call.checkpoint()
        try:
            usable[index] = _face_in(picture, pipeline, pick_largest)
        except PictureError as error:
            rejected.append(Rejection(index, error.flaw, str(error)))
    if guarded and usable:
        for doubted in _doubts(call, name, person_id, usable):
            rejected.append(doubted)
            del usable[doubted.index]
    rejected.sort(key=lambda rejection: rejection.index)
    if not usable:
        return Enrolment([], rejected, gallery.revision)
    accepted, revision = _store(call, name, person_id, usable, force)
    return Enrolment(accepted, rejected, revision)


def _face_in(picture: bytes, pipeline: Pipeline, pick_largest: bool) -> NewFace:
    found = pipeline.find(picture)
    if not found:
        raise PictureError(Flaw.NO_FACE, "the picture shows no face")
    if len(found) > 1 and not pick_largest:
        raise PictureError(Flaw.SEVERAL_FACES, f"the picture shows {len(found)} faces; pick one")
    if found[0].flaw:
        raise found[0].flaw
    return new_face(found[0], pipeline, pipeline.measure(found[0]))


def new_face(
    face: FaceCrop, pipeline: Pipeline, features: Vector, *, adopted: bool = False
) -> NewFace:
    # Of the pixels, so that a file saved again with other metadata is still the same picture.
    digest = hashlib.sha256(face.crop.tobytes()).hexdigest()
    return NewFace(digest, pipeline.keep(face), pipeline.extractor.name, features, adopted)


def _doubts(call: Call, name: str, person_id: str, usable: dict[int, NewFace]) -> list[Rejection]:
    loaded = call.services.loaded.current(name)
    extractor = loaded.pipeline.extractor
    stored: dict[str, int] = {}
    enrolled = np.zeros((0, extractor.size), np.float32)
    with call.services.database.read() as connection:
        if person := people.find(connection, loaded.gallery, person_id):
            stored = faces.digests(connection, person)
    if person:
        enrolled = call.services.loaded.enrolled(loaded, person).features.astype(np.float32)
    if extractor.features is Features.PIXELS:
        return []

    doubts, kept = [], {}
    for index, face in usable.items():
        # A retry must succeed as the first call did, and Train may just have changed extractors.
        if face.digest in stored or face.extractor != extractor.name:
            continue
        best = loaded.matcher.identify(face.features, 1).candidates
        if (
            best
            and best[0].person_id != person_id
            and best[0].score >= loaded.matcher.sure_threshold
        ):
            message = f"this face is enrolled as {best[0].person_id!r}; force enrols it anyway"
            doubts.append(Rejection(index, Doubt.ENROLLED_AS_SOMEONE_ELSE, message))
        else:
            kept[index] = face.features
    if kept:
        message = f"this face is unlike {person_id!r}'s other pictures; force enrols it anyway"
        for row in consistency.outsiders(extractor, enrolled, np.array(list(kept.values()))):
            doubts.append(Rejection(list(kept)[row], Doubt.NOT_THIS_PERSON, message))
    return doubts


def _store(
    call: Call, name: str, person_id: str, usable: dict[int, NewFace], forced: bool
) -> tuple[list[Acceptance], int]:
    with call.changing(name) as (connection, gallery):
        person = people.find(connection, gallery, person_id)
        ids = faces.digests(connection, person) if person else {}
        new = {face.digest: face for face in usable.values() if face.digest not in ids}
        revision = gallery.revision
        if new:
            person = person or people.create(connection, gallery, person_id)
            added, revision = faces.add(connection, gallery, person, list(new.values()))
            ids.update(zip(new, added, strict=True))
            detail = {"face_ids": added, "forced": forced}
            call.record(
                connection, Kind.ENROLLED, detail, gallery=gallery.name, person_key=person.key
            )
    accepted = [
        Acceptance(index, ids[face.digest], duplicate=new.pop(face.digest, None) is None)
        for index, face in usable.items()
    ]
    return accepted, revision
