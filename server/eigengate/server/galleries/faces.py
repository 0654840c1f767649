"""Reading and deleting stored faces."""

from collections.abc import Callable, Sequence
from functools import partial

import sqlalchemy as sa

from eigengate.server.call import Call
from eigengate.server.errors import invalid
from eigengate.store.paging import Page, Paging
from eigengate.store.records import faces, people
from eigengate.store.records.audit import Kind
from eigengate.store.records.faces import StoredFace
from eigengate.store.records.galleries import Gallery
from eigengate.vision.errors import ExtractorMissing

_MOST_AT_ONCE = 100

Viewed = tuple[StoredFace, float | None, bytes]
"""A face, its quality and its crop."""


def get(call: Call, name: str, face_id: int) -> Viewed:
    return _viewed(
        call, name, lambda connection, gallery: [faces.get(connection, gallery, face_id)]
    )[0]


def several(call: Call, name: str, ids: Sequence[int], person_ids: Sequence[str]) -> list[Viewed]:
    if len(ids) + len(person_ids) > _MOST_AT_ONCE:
        raise invalid(f"at most {_MOST_AT_ONCE} faces can be read at once")
    owners = [people.normalized(one) for one in person_ids]
    return _viewed(call, name, partial(faces.chosen, ids=ids, of=owners))


def _viewed(
    call: Call, name: str, choose: Callable[[sa.Connection, Gallery], list[StoredFace]]
) -> list[Viewed]:
    with call.reading(name) as (connection, gallery):
        found = choose(connection, gallery)
        qualities = _qualities(call, connection, gallery, found)
        crops = faces.crops_of(connection, [face.id for face in found])
    if found:
        owners = (face.person_key for face in found)
        call.record_reading(Kind.FACES_VIEWED, gallery.name, owners, {"face_ids": sorted(crops)})
    return [(face, qualities.get(face.id), crops[face.id]) for face in found]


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
        revision = faces.delete(connection, gallery, face)
        whose = {"gallery": gallery.name, "person_key": face.person_key}
        call.record(connection, Kind.FACES_DELETED, {"face_ids": [face.id]}, **whose)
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
