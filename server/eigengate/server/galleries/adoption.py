"""The thesis's update step (ch. 1 §4.1): a recognized face joins its person.

A wrong adoption would let a stranger in ever more easily. So the match must be far surer than
usual, and must hold against the faces that someone enrolled, with adopted ones left out.
"""

import logging

from eigengate.server.call import Call
from eigengate.server.galleries.enrolment import new_face
from eigengate.server.loaded import LoadedGallery
from eigengate.store.errors import StoreError
from eigengate.store.records import faces, galleries, people
from eigengate.store.records.audit import Kind
from eigengate.vision.pipeline import MeasuredFace

log = logging.getLogger(__name__)

MAX_ADOPTED = 10
# A poorer face would lower its person's template more than it adds.
_LEAST_QUALITY = 0.75


def adopt(call: Call, loaded: LoadedGallery, key: int, face: MeasuredFace) -> bool:
    """Returns whether the face was stored. A failure here never fails the call."""
    database = call.services.database
    if face.features is None or face.quality < _LEAST_QUALITY:
        return False
    try:
        with database.read() as connection:
            person = people.by_key(connection, key)
            if not person or faces.count_adopted(connection, person) >= MAX_ADOPTED:
                return False
        enrolled = call.services.loaded.enrolled(loaded, person)
        if not (enrolled.faces and loaded.judge.vouches(face.features, enrolled)):
            return False
        new = new_face(
            face.crop,
            loaded.pipeline,
            loaded.pipeline.features(face.crop, to_store=True),
            adopted=True,
        )
        with database.write() as connection:
            gallery = galleries.again(connection, loaded.gallery, lock=True)
            now = people.by_key(connection, key)
            if (
                not gallery.settings.adopt
                or not now
                or (gallery.settings.require_consent and not now.details.consent_reference)
                or not now.faces  # The faces that vouched for it are erased.
                or faces.count_adopted(connection, person) >= MAX_ADOPTED
                or new.digest in faces.digests(connection, person)
            ):
                return False
            detail = {"face_ids": faces.add(connection, gallery, person, [new])[0]}
            call.record(
                connection, Kind.FACE_ADOPTED, detail, gallery=gallery.name, person_key=person.key
            )
    except StoreError as error:
        log.warning(
            "face not adopted", extra={"gallery": loaded.gallery.name, "cause": error.reason}
        )
        return False
    return True
