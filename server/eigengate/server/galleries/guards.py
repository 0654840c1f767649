"""What keeps one person from having two ids, and one id from having two people."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from eigengate.server.call import Call
from eigengate.server.loaded import LoadedGallery
from eigengate.store.records import faces
from eigengate.store.records.faces import NewFace
from eigengate.store.records.people import Person
from eigengate.vision.extractor import Features, Vector


class Doubt(StrEnum):
    """Why a good picture was refused. The caller may overrule only the first two."""

    ENROLLED_AS_SOMEONE_ELSE = "enrolled_as_someone_else"
    NOT_THIS_PERSON = "not_this_person"
    CONSENT_WITHDRAWN = "consent_withdrawn"
    CONSENT_MISSING = "consent_missing"
    NOT_LIVE = "not_live"


@dataclass(frozen=True)
class Objection:
    reason: Doubt
    message: str
    resembles: str = ""


def doubts(
    call: Call,
    loaded: LoadedGallery,
    person_id: str,
    person: Person | None,
    usable: dict[int, NewFace],
) -> dict[int, Objection]:
    """The objection to each picture that should not be filed under this id."""
    extractor = loaded.pipeline.extractor
    if extractor.features is Features.PIXELS:
        return {}
    with call.services.database.read() as connection:
        own = faces.digests(connection, person) if person else {}
        owners = faces.owners(connection, loaded.gallery, {face.digest for face in usable.values()})
    # A retry must succeed as the first call did, and Train may just have changed extractors.
    new = {
        index: face
        for index, face in usable.items()
        if face.digest not in own and face.extractor == extractor.name
    }
    others: dict[int, int] = {}
    key = person.key if person else None
    for index, face in new.items():
        rival = loaded.judge.someone_else(face.features, key)
        if owner := owners.get(face.digest, rival.key if rival else None):
            others[index] = owner

    if not new:
        return {}

    features = np.array([face.features for face in new.values()])
    enrolled = _faces_of(call, loaded, person) if person and own else features[:0]
    strange = [list(new)[row] for row in loaded.judge.outsiders(enrolled, features)]
    alike = [row for row, index in enumerate(new) if index not in strange]
    # A picture that a search alone would miss must not found a second id.
    if not own and alike and (rivals := loaded.judge.lookalikes(features[alike].mean(0), key)):
        others = {list(new)[row]: rivals[0].key for row in alike} | others

    unlike = f"this face does not match {person_id!r}'s other pictures; force enrols it anyway"
    if not own and len(strange) == len(new):
        unlike = "these pictures seem to show different people, and nobody is in most of them; "
        unlike += f"send only those of {person_id!r}, or force them all"
    found = dict.fromkeys(strange, Objection(Doubt.NOT_THIS_PERSON, unlike))
    names = call.services.loaded.names(others.values())
    for index, other in ((at, names[x].person_id) for at, x in others.items() if x in names):
        message = f"this face is enrolled as {other!r}; force enrols it anyway"
        found[index] = Objection(Doubt.ENROLLED_AS_SOMEONE_ELSE, message, other)
    return found


def _faces_of(call: Call, loaded: LoadedGallery, person: Person) -> Vector:
    """Those that someone enrolled, or with none left, the adopted ones."""
    sample = call.services.loaded.enrolled(loaded, person)
    if not sample.faces:
        sample = call.services.loaded.faces_of(loaded, [person.key])
    return sample.features.astype(np.float32)
