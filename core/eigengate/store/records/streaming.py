"""A gallery's faces as they were at one revision, read without keeping a transaction open.

A face never changes, so a list of ids is as good as a snapshot. A face that is deleted before it
is read is left out, and its deletion makes another refit due.
"""

from array import array
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import sqlalchemy as sa
from numpy.typing import NDArray

from eigengate.recognition.sample import Enrolled, Indices, Sample, runs
from eigengate.store.database import Database
from eigengate.store.records import faces
from eigengate.store.records.galleries import Gallery
from eigengate.store.tables import faces as table
from eigengate.store.tables import people
from eigengate.vision.extractor import Extractor, Vector

Measure = Callable[[Iterator[tuple[int, bytes]]], Iterable[tuple[int, Vector]]]
"""From crops to features, both by face id."""

_FACES_A_READ = 500
_LISTING = (
    sa.select(people.c.key, table.c.id)
    .join_from(people, table)
    .where(people.c.gallery_id == sa.bindparam("gallery"))
    .order_by(people.c.key)
    .execution_options(yield_per=5000)
)


@dataclass(frozen=True)
class StoredPeople(Enrolled):
    """`ids` (n,) are those of the faces. `measure` gets any that another extractor measured."""

    ids: NDArray[np.int64]
    database: Database
    extractor: Extractor
    measure: Measure

    @property
    def faces(self) -> int:
        return len(self.ids)

    def of(self, people: Indices, each: int | None = None) -> Sample:
        rows, starts = runs(self.starts, self.faces, people, each)
        ids = self.ids[rows].tolist()
        features = np.empty((len(ids), self.extractor.size), np.float16)
        outdated = {face_id: row for row, face_id in enumerate(ids)}
        for first in range(0, len(ids), _FACES_A_READ):
            with self.database.read() as connection:
                some = ids[first : first + _FACES_A_READ]
                for face_id, stored in faces.as_stored(connection, self.extractor.name, some):
                    features[outdated.pop(face_id)] = stored
        sample = Sample(self.keys[people], starts, features)
        measured = self.measure(faces.crops(self.database, outdated))
        return faces.StoredFeatures(sample, outdated).completed(measured)


def enrolled(
    database: Database,
    connection: sa.Connection,
    gallery: Gallery,
    extractor: Extractor,
    measure: Measure,
    *which: sa.ColumnElement[bool],
) -> StoredPeople:
    """Lists the faces of these people in the order of their keys, and reads no features."""
    keys, starts, ids = array("q"), array("q"), array("q")
    for key, face_id in connection.execute(_LISTING.where(*which), {"gallery": gallery.id}):
        if not keys or keys[-1] != key:
            keys.append(key)
            starts.append(len(ids))
        ids.append(face_id)
    listed = np.array(keys, np.int64), np.array(starts, np.intp), np.array(ids, np.int64)
    return StoredPeople(*listed, database, extractor, measure)
