import numpy as np
import pytest

from eigengate.recognition.fitting import fit
from eigengate.recognition.settings import GallerySettings
from eigengate.store.records import faces, galleries, people, streaming
from tests.support.samples import PIXELS, features


def add(connection, gallery, name, rows, extractor=PIXELS.name):
    person = people.find(connection, gallery, name) or people.create(connection, gallery, name)
    new = [faces.NewFace(str(row[:4]), row.tobytes(), extractor, row) for row in rows]
    faces.add(connection, gallery, person, new)


def from_crops(crops):
    return ((face_id, np.frombuffer(crop, np.float32) + 1) for face_id, crop in crops)


def listed(database, gallery):
    with database.read() as connection:
        return streaming.enrolled(database, connection, gallery, PIXELS, from_crops)


@pytest.fixture
def staff(database):
    with database.write() as connection:
        return galleries.create(connection, "g", GallerySettings(), PIXELS.name)


def test_it_reads_the_gallery_as_it_was_less_what_was_deleted(database, staff):
    with database.write() as connection:
        add(connection, staff, "ada", features(0, 2))
        add(connection, staff, "gone", features(1, 2))
        add(connection, staff, "old", features(2, 1), "another")
    population = listed(database, staff)
    parts = population.in_parts(1)
    first = next(parts)
    # A scrub would wait for an open transaction.
    assert all(database.scrub())
    with database.write() as connection:
        add(connection, staff, "old", features(2, 3, seed=1))
        add(connection, staff, "new", features(3, 1))
        people.delete(connection, staff, people.get(connection, staff, "gone"))
    gone, old = parts
    assert [(*part.keys, part.faces) for part in (first, gone, old)] == [(1, 2), (0,), (3, 1)]
    assert (old.features == (features(2, 1) + 1).astype(np.float16)).all()


def test_a_fit_leaves_out_whoever_is_deleted_before_their_turn(database, staff):
    with database.write() as connection:
        for key in range(30):
            add(connection, staff, f"p{key}", features(key, 100))

    def delete_many(stage, _):
        if stage == "calibrating":
            with database.write() as connection:
                for key in range(4, 16):
                    people.delete(connection, staff, people.get(connection, staff, f"p{key}"))

    model = fit(listed(database, staff), GallerySettings(), PIXELS, 1, on_progress=delete_many)
    assert model.index.keys.tolist() == [*range(1, 5), *range(17, 31)]
