"""What keeps one person from having two ids, and one id from having two people."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from eigengate.recognition import consistency
from eigengate.recognition.sample import Sample
from eigengate.recognition.verdicts import Judge
from eigengate.server.call import Call
from eigengate.server.loaded import LoadedGallery
from eigengate.store.records import faces, people
from eigengate.store.records.faces import NewFace
from eigengate.vision.extractor import Features, Vector


class Doubt(StrEnum):
    """Why a good picture was refused. The caller may overrule these."""

    ENROLLED_AS_SOMEONE_ELSE = "enrolled_as_someone_else"
    NOT_THIS_PERSON = "not_this_person"


@dataclass(frozen=True)
class Objection:
    reason: Doubt
    message: str
    resembles: str = ""


def doubts(
    call: Call, loaded: LoadedGallery, person_id: str, usable: dict[int, NewFace]
) -> dict[int, Objection]:
    """The objection to each picture that should not be filed under this id."""
    extractor = loaded.pipeline.extractor
    if extractor.features is Features.PIXELS:
        return {}
    with call.services.database.read() as connection:
        person = people.find(connection, loaded.gallery, person_id)
        own = faces.digests(connection, person) if person else {}
        owners = faces.owners(connection, loaded.gallery, {face.digest for face in usable.values()})
    # A retry must succeed as the first call did, and Train may just have changed extractors.
    new = {
        index: face
        for index, face in usable.items()
        if face.digest not in own and face.extractor == extractor.name
    }
    others = {}
    for index, face in new.items():
        rival = loaded.judge.someone_else(face.features, person_id)
        if other := owners.get(face.digest) or (rival and rival.person_id):
            others[index] = other

    strange = []
    if rest := [index for index in new if index not in others]:
        features = np.array([new[index].features for index in rest])
        enrolled = features[:0]
        if person and own:
            enrolled = call.services.loaded.enrolled(loaded, person).features.astype(np.float32)
        strange = [rest[row] for row in consistency.outsiders(extractor, enrolled, features)]
        if not own:
            alike = {index: new[index].features for index in rest if index not in strange}
            named = [(new[index].features, other) for index, other in others.items()]
            others |= _by_association(loaded.judge, person_id, alike, named)

    unlike = f"this face is unlike {person_id!r}'s other pictures; force enrols it anyway"
    found = dict.fromkeys(strange, Objection(Doubt.NOT_THIS_PERSON, unlike))
    for index, other in others.items():
        message = f"this face is enrolled as {other!r}; force enrols it anyway"
        found[index] = Objection(Doubt.ENROLLED_AS_SOMEONE_ELSE, message, other)
    return found


def _by_association(
    judge: Judge, person_id: str, unnamed: dict[int, Vector], named: list[tuple[Vector, str]]
) -> dict[int, str]:
    """A picture that a search alone would miss must not found a second id.

    It goes with the call's pictures that were named, if it matches one, or with all the rest.
    """
    if rival := judge.someone_else(np.mean(list(unnamed.values()), axis=0), person_id):
        return dict.fromkeys(unnamed, rival.person_id)
    return {
        index: other
        for index, features in unnamed.items()
        for theirs, other in named
        if judge.matches(features, Sample.of_one(theirs[None]))
    }
