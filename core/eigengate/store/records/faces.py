"""Enrolled faces: a crop, to measure again if the extractor changes, and its features."""

import time
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
import sqlalchemy as sa
from numpy.typing import NDArray

from eigengate.recognition.sample import Sample
from eigengate.store import paging
from eigengate.store.database import Database, Row
from eigengate.store.errors import NotFound
from eigengate.store.records import people
from eigengate.store.records.galleries import Gallery
from eigengate.store.records.people import Person
from eigengate.store.sealing import CROP, FEATURES
from eigengate.store.tables import faces as table
from eigengate.store.tables import people as people_table
from eigengate.vision.extractor import Extractor, Vector

_STORED = np.dtype("<f2")
_CROPS_A_READ = 50
DELETIONS_A_TRANSACTION = 32
"""SQLite overwrites each face that it deletes, while all other writes wait."""


@dataclass(frozen=True)
class NewFace:
    digest: str
    crop: bytes
    extractor: str
    features: Vector
    adopted: bool = False


@dataclass(frozen=True)
class StoredFace:
    id: int
    person_id: str
    created_at: float
    adopted: bool
    person_key: int


@dataclass(frozen=True)
class StoredFeatures:
    """Faces to fit or to match. `outdated` maps the id of each face that another extractor
    measured to its row in `sample`, which is not filled in."""

    sample: Sample
    outdated: dict[int, int]

    def completed(self, measured: Iterable[tuple[int, Vector]]) -> Sample:
        """The sample with these features by face id, and without the outdated faces left over."""
        filled = np.ones(self.sample.faces, bool)
        filled[list(self.outdated.values())] = False
        for face_id, features in measured:
            row = self.outdated[face_id]
            self.sample.features[row], filled[row] = features, True
        return self.sample if filled.all() else self.sample.keeping(filled)


_FACES = sa.select(
    table.c.id, people_table.c.person_id, table.c.created_at, table.c.adopted, table.c.person_key
).join(people_table)
_BOUND = table.c.person_key, table.c.digest
_DIGESTS = sa.select(table.c.digest, table.c.id).where(table.c.person_key == sa.bindparam("person"))


def _record(row: Row) -> StoredFace:
    return StoredFace(row.id, row.person_id, row.created_at, row.adopted, row.person_key)


def _bytes(features: Vector) -> bytes:
    return features.astype(_STORED).tobytes()


def digests(connection: sa.Connection, person: Person) -> dict[str, int]:
    """The ids of a person's faces, by the digest of their pixels."""
    return {row.digest: row.id for row in connection.execute(_DIGESTS, {"person": person.key})}


def owners(connection: sa.Connection, gallery: Gallery, wanted: Collection[str]) -> dict[str, int]:
    """The key of someone in the gallery who has each picture, by the digests that anyone has."""
    query = _FACES.with_only_columns(table.c.digest, table.c.person_key, people_table.c.gallery_id)
    # The gallery is compared here, or SQLite would walk its people and not the index of digests.
    rows = connection.execute(query.where(table.c.digest.in_(wanted)))
    return {row.digest: row.person_key for row in rows if row.gallery_id == gallery.id}


def add(
    connection: sa.Connection, gallery: Gallery, person: Person, new: Sequence[NewFace]
) -> tuple[list[int], int]:
    """Stores faces, and returns their ids and the gallery's new revision."""
    seal_features, seal_crop = FEATURES.sealer(connection), CROP.sealer(connection)
    rows = [
        {
            "person_key": person.key,
            "digest": face.digest,
            "created_at": time.time(),
            "extractor": face.extractor,
            "features": seal_features(_bytes(face.features), person.key, face.digest),
            "crop": seal_crop(face.crop, person.key, face.digest),
            "adopted": face.adopted,
        }
        for face in new
    ]
    insert = table.insert().returning(table.c.id, sort_by_parameter_order=True)
    ids = list(connection.scalars(insert, rows))
    return ids, people.count_faces(connection, gallery, person, len(rows))


def get(connection: sa.Connection, gallery: Gallery, face_id: int) -> StoredFace:
    query = _FACES.where(people_table.c.gallery_id == gallery.id, table.c.id == face_id)
    if row := connection.execute(query).first():
        return _record(row)
    raise NotFound("FACE_NOT_FOUND", f"the gallery {gallery.name!r} has no face {face_id}")


def chosen(
    connection: sa.Connection, gallery: Gallery, ids: Collection[int], of: Collection[str]
) -> list[StoredFace]:
    """Those of these faces that the gallery has, and the first face of each of these people."""
    theirs = people_table.c.gallery_id == gallery.id, people_table.c.person_id.in_(of)
    first = sa.select(sa.func.min(table.c.id)).join_from(table, people_table).where(*theirs)
    wanted = {*ids, *connection.scalars(first.group_by(table.c.person_key))}
    query = _FACES.add_columns(people_table.c.gallery_id).where(table.c.id.in_(wanted))
    # As in `owners`, the gallery is compared here.
    rows = connection.execute(query.order_by(table.c.id))
    return [_record(row) for row in rows if row.gallery_id == gallery.id]


def features_of(
    connection: sa.Connection, extractor: str, face_ids: Collection[int]
) -> dict[int, Vector]:
    """The stored features of those faces that this extractor measured."""
    return {id_: row.astype(np.float32) for id_, row in as_stored(connection, extractor, face_ids)}


def as_stored(
    connection: sa.Connection, extractor: str, face_ids: Collection[int]
) -> Iterator[tuple[int, NDArray[np.float16]]]:
    """As `features_of`, in half precision."""
    query = sa.select(table.c.id, table.c.features, *_BOUND).where(table.c.id.in_(face_ids))
    rows, opened = (
        connection.execute(query.where(table.c.extractor == extractor)),
        FEATURES.opener(connection),
    )
    for face_id, stored, person_key, digest in rows.all():
        yield face_id, np.frombuffer(opened(stored, person_key, digest), _STORED)


def crops_of(connection: sa.Connection, face_ids: Collection[int]) -> dict[int, bytes]:
    query = sa.select(table.c.id, table.c.crop, *_BOUND).where(table.c.id.in_(face_ids))
    opened = CROP.opener(connection)
    return {face_id: opened(*stored) for face_id, *stored in connection.execute(query)}


def page(
    connection: sa.Connection, person: Person, wanted: paging.Paging
) -> paging.Page[StoredFace]:
    query = _FACES.where(table.c.person_key == person.key)
    return paging.fetch(connection, query, table.c.id, wanted, _record)


def delete(connection: sa.Connection, gallery: Gallery, face: StoredFace) -> int:
    """Deletes a face, and returns the gallery's new revision."""
    connection.execute(table.delete().where(table.c.id == face.id))
    person = people.get(connection, gallery, face.person_id)
    return people.count_faces(connection, gallery, person, -1)


def delete_all(connection: sa.Connection, gallery: Gallery, person: Person) -> None:
    if count := connection.execute(table.delete().where(table.c.person_key == person.key)).rowcount:
        people.count_faces(connection, gallery, person, -count)


def move(connection: sa.Connection, gallery: Gallery, source: Person, target: Person) -> None:
    """Gives `target` the pictures of `source` that they lack. `source` must then be deleted."""
    theirs = table.c.person_key == source.key, table.c.digest.not_in(digests(connection, target))
    moved = connection.scalars(sa.select(table.c.id).where(*theirs)).all()
    codes = [(one.name, one.opener(connection), one.sealer(connection)) for one in (FEATURES, CROP)]
    for this in (table.c.id == face_id for face_id in moved):
        row = connection.execute(table.select().where(this).with_for_update()).mappings().one()
        values = {
            name: sealed(opened(row[name], source.key, row["digest"]), target.key, row["digest"])
            for name, opened, sealed in codes
        }
        connection.execute(table.update().where(this).values(person_key=target.key, **values))
    people.count_faces(connection, gallery, target, len(moved))


def count_adopted(connection: sa.Connection, person: Person) -> int:
    query = sa.select(sa.func.count()).where(table.c.person_key == person.key, table.c.adopted)
    return connection.execute(query).scalar_one()


def adopted(connection: sa.Connection, gallery: Gallery, person: Person | None) -> list[int]:
    """The ids of the adopted faces of one person or of everyone."""
    query = _FACES.where(people_table.c.gallery_id == gallery.id, table.c.adopted)
    query = query.where(table.c.person_key == person.key) if person else query
    return list(connection.scalars(query))


def delete_many(connection: sa.Connection, gallery: Gallery, ids: Collection[int]) -> list[int]:
    """Deletes those of a few faces that the gallery still has, and returns their ids."""
    found = chosen(connection, gallery, ids, ())
    for face in found:
        delete(connection, gallery, face)
    return [face.id for face in found]


def some(connection: sa.Connection, gallery: Gallery, count: int) -> list[bytes]:
    """Up to `count` crops, spread over the gallery's people."""
    ids = _FACES.with_only_columns(table.c.id).where(people_table.c.gallery_id == gallery.id)
    spread = connection.scalars(ids.order_by(table.c.digest).limit(count)).all()
    return list(crops_of(connection, spread).values())


_CHANGED = sa.and_(
    people_table.c.gallery_id == sa.bindparam("gallery"),
    people_table.c.revision > sa.bindparam("since"),
)
_COUNT = sa.select(sa.func.coalesce(sa.func.sum(people_table.c.faces), 0)).where(_CHANGED)
# The order follows the index on revisions, so that the database sorts no blobs.
_FEATURES = (
    sa.select(
        people_table.c.key,
        table.c.id,
        table.c.extractor,
        table.c.digest,
        table.c.features,
    )
    .join_from(people_table, table)
    .where(_CHANGED)
    .order_by(people_table.c.revision, people_table.c.key)
)


def count_since(connection: sa.Connection, gallery: Gallery, since: int) -> int:
    """How many faces `load` would return."""
    return int(connection.execute(_COUNT, {"gallery": gallery.id, "since": since}).scalar_one())


def load(
    connection: sa.Connection, gallery: Gallery, extractor: Extractor, since: int = 0
) -> StoredFeatures:
    """All faces of the people who changed after revision `since`."""
    count = count_since(connection, gallery, since)
    query = _FEATURES.execution_options(yield_per=500) if count > 500 else _FEATURES
    rows = connection.execute(query, {"gallery": gallery.id, "since": since})
    return _loaded(connection, rows, count, extractor)


def load_enrolled(
    connection: sa.Connection, gallery: Gallery, extractor: Extractor, person: Person
) -> StoredFeatures:
    """The faces of one person that were not adopted."""
    query = _FEATURES.where(people_table.c.key == person.key, ~table.c.adopted)
    rows = connection.execute(query, {"gallery": gallery.id, "since": 0}).all()
    return _loaded(connection, rows, len(rows), extractor)


def load_people(
    connection: sa.Connection, gallery: Gallery, extractor: Extractor, keys: Collection[int]
) -> StoredFeatures:
    query = _FEATURES.where(people_table.c.key.in_(keys))
    rows = connection.execute(query, {"gallery": gallery.id, "since": 0}).all()
    return _loaded(connection, rows, len(rows), extractor)


def _loaded(
    connection: sa.Connection, rows: Iterable[Row], count: int, extractor: Extractor
) -> StoredFeatures:
    opened = FEATURES.opener(connection)
    features = np.empty((count, extractor.size), np.float16)
    keys: list[int] = []
    starts: list[int] = []
    ids: list[int] = []
    outdated: dict[int, int] = {}
    for at, (key, face_id, measured_by, digest, stored) in enumerate(rows):
        ids.append(face_id)
        if not keys or keys[-1] != key:
            keys.append(key)
            starts.append(at)
        if measured_by == extractor.name:
            features[at] = np.frombuffer(opened(stored, key, digest), _STORED)
        elif measured_by in extractor.earlier:
            earlier = np.frombuffer(opened(stored, key, digest), _STORED)
            features[at, :-2], features[at, -2:] = earlier[: extractor.size - 2], earlier[-2:]
        else:
            outdated[face_id] = at
    sample = Sample(np.array(keys, np.int64), np.array(starts, np.intp), features, np.array(ids))
    return StoredFeatures(sample, outdated)


def crops(database: Database, face_ids: Iterable[int]) -> Iterator[tuple[int, bytes]]:
    """The crops of the faces that still exist. No transaction is open while one is yielded."""
    ids = iter(face_ids)
    while some := list(islice(ids, _CROPS_A_READ)):
        with database.read() as connection:
            found = crops_of(connection, some)
        yield from found.items()


def replace_features(
    connection: sa.Connection, extractor: str, features: dict[int, Vector]
) -> None:
    """Stores new features by face id. A face deleted meanwhile stays deleted."""
    update = table.update().where(table.c.id == sa.bindparam("face")).values(extractor=extractor)
    seal, query = FEATURES.sealer(connection), sa.select(table.c.id, *_BOUND).with_for_update()
    rows = [
        {"face": face_id, "features": seal(_bytes(features[face_id]), *bound)}
        for face_id, *bound in connection.execute(query.where(table.c.id.in_(features)))
    ]
    if rows:
        connection.execute(update, rows)
