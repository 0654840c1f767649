"""Reading and deleting stored faces."""

from eigengate.server.call import Call
from eigengate.store.paging import Page, Paging
from eigengate.store.records import faces, people
from eigengate.store.records.audit import Kind
from eigengate.store.records.faces import StoredFace


def get(call: Call, name: str, face_id: int) -> tuple[StoredFace, bytes]:
    with call.reading(name) as (connection, gallery):
        return faces.get(connection, gallery, face_id), faces.crop(connection, face_id)


def page(call: Call, name: str, person_id: str, paging: Paging) -> Page[StoredFace]:
    with call.reading(name) as (connection, gallery):
        return faces.page(connection, people.get(connection, gallery, person_id), paging)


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
    with call.changing(name) as (connection, gallery):
        person = people.get(connection, gallery, person_id) if person_id else None
        ids = faces.delete_adopted(connection, gallery, person)
        if ids:
            whose = {"gallery": gallery.name, "person_key": person.key if person else None}
            call.record(connection, Kind.FACES_DELETED, {"face_ids": ids}, **whose)
    return len(ids)
