"""The thesis's update step (ch. 1 §4.1): a recognized face joins its person.

A wrong adoption would let a stranger in ever more easily. So the match must be far surer than
usual, and must hold against the faces that someone enrolled, with adopted ones left out.
"""

import logging

from eigengate.server.call import Call
from eigengate.server.enrolment import new_face
from eigengate.server.views import View
from eigengate.store import faces, galleries, people
from eigengate.store.audit import Kind
from eigengate.store.errors import StoreError
from eigengate.vision.extractor import Vector
from eigengate.vision.pipeline import Face

log = logging.getLogger(__name__)

MAX_ADOPTED = 10


def adopt(call: Call, view: View, person_id: str, face: Face, features: Vector) -> bool:
    """Returns whether the face was stored. A failure here never fails the search."""
    database = call.services.database
    try:
        with database.read() as connection:
            person = people.get(connection, view.gallery, person_id)
            if faces.count_adopted(connection, person) >= MAX_ADOPTED:
                return False
            enrolled = faces.load_enrolled(connection, view.gallery, view.pipeline, person)
        if not (enrolled.faces and view.matcher.vouches(features, enrolled)):
            return False
        new = new_face(face, view.pipeline, features, adopted=True)
        with database.write() as connection:
            gallery = galleries.again(connection, view.gallery, lock=True)
            if (
                not gallery.settings.adopt
                or people.get(connection, gallery, person_id).key != person.key
                or faces.count_adopted(connection, person) >= MAX_ADOPTED
                or new.digest in faces.digests(connection, person)
            ):
                return False
            detail = {"face_ids": faces.add(connection, gallery, person, [new])[0]}
            call.record(
                connection, Kind.FACE_ADOPTED, detail, gallery=gallery.name, person_key=person.key
            )
    except StoreError as error:
        log.warning("face not adopted", extra={"gallery": view.gallery.name, "cause": error.reason})
        return False
    return True


def forget(call: Call, name: str, person_id: str) -> int:
    """Deletes the adopted faces of one person, or of everyone if `person_id` is empty."""
    with call.changing(name) as (connection, gallery):
        person = people.get(connection, gallery, person_id) if person_id else None
        ids = faces.delete_adopted(connection, gallery, person)
        if ids:
            whose = {"gallery": gallery.name, "person_key": person.key if person else None}
            call.record(connection, Kind.FACES_DELETED, {"face_ids": ids}, **whose)
    return len(ids)
