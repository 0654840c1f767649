"""Reading and deleting stored faces."""

import sqlalchemy as sa

from eigengate.server.call import Call
from eigengate.store.paging import Page, Paging
from eigengate.store.records import faces, people
from eigengate.store.records.audit import Kind
from eigengate.store.records.faces import StoredFace
from eigengate.store.records.galleries import Gallery
from eigengate.vision.errors import ExtractorMissing


def get(call: Call, name: str, face_id: int) -> tuple[StoredFace, float | None, bytes]:
    """A face, its quality and its crop."""
    with call.reading(name) as (connection, gallery):
        face = faces.get(connection, gallery, face_id)
        quality = _qualities(call, connection, gallery, [face]).get(face.id)
        return face, quality, faces.crops_of(connection, [face_id])[face_id]


def page(
    call: Call, name: str, person_id: str, paging: Paging
) -> tuple[Page[StoredFace], dict[int, float]]:
    """A page of faces, and their qualities by id."""
    with call.reading(name) as (connection, gallery):
        found = faces.page(connection, people.get(connection, gallery, person_id), paging)
        return found, _qualities(call, connection, gallery, found.items)


def _qualities(
    call: Call, connection: sa.Connection, gallery: Gallery, wanted: list[StoredFace]
) -> dict[int, float]:
    """There is none for a face that awaits its refit, or on a server that lacks the extractor."""
    try:
        pipeline = call.services.vision.named(gallery.extractor)
    except ExtractorMissing:
        return {}
    stored = faces.features_of(connection, gallery.extractor, [face.id for face in wanted])
    return {face_id: pipeline.quality(features) for face_id, features in stored.items()}


def delete(call: Call, name: str, face_id: int) -> int:
    with call.changing(name) as (connection, gallery):
        face = faces.get(connection, gallery, face_id)
        owner = people.get(connection, gallery, face.person_id).key
        revision = faces.delete(connection, gallery, face)
        detail = {"face_ids": [face.id]}
        call.record(connection, Kind.FACES_DELETED, detail, gallery=gallery.name, person_key=owner)
    return revision


def delete_adopted(call: Call, name: str, person_id: str) -> int:
    """Deletes the adopted faces of one person, or of everyone if `person_id` is empty."""
    with call.reading(name) as (connection, gallery):
        person = people.get(connection, gallery, person_id) if person_id else None
        adopted = faces.adopted(connection, gallery, person)
    deleted, few = 0, faces.DELETIONS_A_TRANSACTION
    for first in range(0, len(adopted), few):
        with call.changing(name) as (connection, gallery):
            if ids := faces.delete_many(connection, gallery, adopted[first : first + few]):
                whose = {"gallery": gallery.name, "person_key": person.key if person else None}
                call.record(connection, Kind.FACES_DELETED, {"face_ids": ids}, **whose)
        deleted += len(ids)
    return deleted
