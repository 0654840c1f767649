"""Creating, reading and deleting galleries, people and faces."""

from eigengate.recognition.settings import Settings
from eigengate.server.call import Call
from eigengate.server.errors import premature
from eigengate.store import doors, faces, galleries, people
from eigengate.store.audit import Kind
from eigengate.store.faces import Face
from eigengate.store.galleries import Gallery
from eigengate.store.paging import Page, Paging
from eigengate.store.people import Person


def create_gallery(call: Call, name: str, settings: Settings) -> Gallery:
    pipeline = call.services.vision.choose(settings.framing, settings.features)
    with call.services.database.write() as connection:
        gallery = galleries.create(connection, name, settings, pipeline.extractor.name)
        call.record(connection, Kind.GALLERY_CREATED, vars(settings), gallery=gallery.name)
    return gallery


def get_gallery(call: Call, name: str) -> Gallery:
    with call.reading(name) as (_, gallery):
        return gallery


def list_galleries(call: Call, paging: Paging) -> Page[Gallery]:
    with call.services.database.read() as connection:
        return galleries.page(connection, paging, call.key.galleries)


def delete_gallery(call: Call, name: str) -> None:
    with call.changing(name) as (connection, gallery):
        if used := doors.page(connection, Paging(), [gallery.name]).items:
            message = f"the door {used[0].name!r} uses this gallery; delete its doors first"
            raise premature("GALLERY_HAS_DOORS", message)
        galleries.delete(connection, gallery)
        call.record(
            connection, Kind.GALLERY_DELETED, {"people": gallery.people}, gallery=gallery.name
        )


def create_person(call: Call, name: str, person_id: str) -> Person:
    with call.changing(name) as (connection, gallery):
        person = people.create(connection, gallery, person_id)
        call.record(connection, Kind.PERSON_CREATED, gallery=gallery.name, person_key=person.key)
    return person


def get_person(call: Call, name: str, person_id: str) -> Person:
    with call.reading(name) as (connection, gallery):
        return people.get(connection, gallery, person_id)


def list_people(call: Call, name: str, paging: Paging, search: str) -> Page[Person]:
    with call.reading(name) as (connection, gallery):
        return people.page(connection, gallery, paging, search)


def delete_person(call: Call, name: str, person_id: str) -> int:
    with call.changing(name) as (connection, gallery):
        person = people.get(connection, gallery, person_id)
        revision = people.delete(connection, gallery, person)
        call.record(connection, Kind.PERSON_DELETED, gallery=gallery.name, person_key=person.key)
    return revision


def get_face(call: Call, name: str, face_id: int) -> tuple[Face, bytes]:
    with call.reading(name) as (connection, gallery):
        return faces.get(connection, gallery, face_id), faces.crop(connection, face_id)


def list_faces(call: Call, name: str, person_id: str, paging: Paging) -> Page[Face]:
    with call.reading(name) as (connection, gallery):
        return faces.page(connection, people.get(connection, gallery, person_id), paging)


def delete_face(call: Call, name: str, face_id: int) -> int:
    with call.changing(name) as (connection, gallery):
        face = faces.get(connection, gallery, face_id)
        owner = people.get(connection, gallery, face.person_id).key
        revision = faces.delete(connection, gallery, face)
        detail = {"face_ids": [face.id]}
        call.record(connection, Kind.FACES_DELETED, detail, gallery=gallery.name, person_key=owner)
    return revision
