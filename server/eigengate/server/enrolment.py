"""Enroll."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

from eigengate.server.call import Call
from eigengate.server.errors import invalid
from eigengate.store import faces, galleries, people
from eigengate.store.faces import NewFace
from eigengate.vision.errors import Flaw, PictureError
from eigengate.vision.extractor import Vector
from eigengate.vision.pipeline import Face, Pipeline

MAX_PICTURES = 100


@dataclass(frozen=True)
class Acceptance:
    index: int
    face_id: int
    duplicate: bool


@dataclass(frozen=True)
class Rejection:
    index: int
    reason: Flaw
    message: str


@dataclass(frozen=True)
class Enrolment:
    accepted: list[Acceptance]
    rejected: list[Rejection]
    revision: int


def enroll(
    call: Call, name: str, person_id: str, pictures: Sequence[bytes], *, pick_largest: bool
) -> Enrolment:
    if not 1 <= len(pictures) <= MAX_PICTURES:
        raise invalid(f"expected 1 to {MAX_PICTURES} pictures, got {len(pictures)}")
    person_id = people.normalized(person_id)
    gallery = call.services.database.confirm(galleries.get, name)
    pipeline = call.services.vision.named(gallery.extractor)

    usable: dict[int, NewFace] = {}
    rejected: list[Rejection] = []
    for index, picture in enumerate(pictures):
        call.checkpoint()
        try:
            usable[index] = _face_in(picture, pipeline, pick_largest)
        except PictureError as error:
            rejected.append(Rejection(index, error.flaw, str(error)))
    if not usable:
        return Enrolment([], rejected, gallery.revision)
    accepted, revision = _store(call, name, person_id, usable)
    return Enrolment(accepted, rejected, revision)


def _face_in(picture: bytes, pipeline: Pipeline, pick_largest: bool) -> NewFace:
    found = pipeline.find(picture)
    if not found:
        raise PictureError(Flaw.NO_FACE, "the picture shows no face")
    if len(found) > 1 and not pick_largest:
        raise PictureError(Flaw.SEVERAL_FACES, f"the picture shows {len(found)} faces; pick one")
    return new_face(found[0], pipeline, pipeline.measure(found[0]))


def new_face(face: Face, pipeline: Pipeline, features: Vector, *, adopted: bool = False) -> NewFace:
    # Of the pixels, so that a file saved again with other metadata is still the same picture.
    digest = hashlib.sha256(face.crop.tobytes()).hexdigest()
    return NewFace(digest, pipeline.keep(face), pipeline.extractor.name, features, adopted)


def _store(
    call: Call, name: str, person_id: str, usable: dict[int, NewFace]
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
    accepted = [
        Acceptance(index, ids[face.digest], duplicate=new.pop(face.digest, None) is None)
        for index, face in usable.items()
    ]
    return accepted, revision
