import time

import numpy as np
import pytest

from eigengate.recognition.settings import GallerySettings
from eigengate.store.errors import Conflict, InvalidText, NotFound
from eigengate.store.paging import Paging
from eigengate.store.records import audit, faces, galleries, people
from eigengate.vision.extractor import Extractor, Features

LENGTHS = Extractor("lengths", Features.PIXELS, 4)


@pytest.fixture
def connection(database):
    with database.write() as connection:
        yield connection


@pytest.fixture
def gallery(connection):
    return galleries.create(connection, "staff", GallerySettings(), "lengths")


def enrol(connection, gallery, person_id, *values, extractor="lengths"):
    person = people.find(connection, gallery, person_id)
    person = person or people.create(connection, gallery, person_id)
    new = [faces.NewFace(str(v), b"crop", extractor, np.full(4, v, np.float32)) for v in values]
    return faces.add(connection, gallery, person, new)


def test_changes_are_counted_and_can_be_followed(connection, gallery):
    enrol(connection, gallery, "a", 1, 2)
    _, revision = enrol(connection, gallery, "b", 3)
    enrol(connection, gallery, "a", 4)
    a, b = (people.get(connection, gallery, name) for name in "ab")
    people.delete(connection, gallery, b)

    now = galleries.get(connection, "staff")
    assert (now.people, now.faces, now.revision, now.deletion_revision) == (1, 3, 4, 4)
    assert sorted(people.changed_since(connection, gallery, revision)) == [a.key, b.key]
    sample = faces.load(connection, gallery, LENGTHS, revision).sample
    assert (sample.people, sorted(sample.features[:, 0])) == (1, [1, 2, 4])


def test_a_key_is_never_reused(connection, gallery):
    first = people.create(connection, gallery, "a")
    people.delete(connection, gallery, first)
    assert people.create(connection, gallery, "a").key > first.key


def test_features_of_another_extractor_are_left_to_be_measured_again(connection, gallery):
    (kept, gone), _ = enrol(connection, gallery, "a", 8, 9, extractor="older")
    stored, fresh = faces.load(connection, gallery, LENGTHS), np.full(4, 4, np.float32)
    assert stored.outdated == {kept: 0, gone: 1}
    assert stored.completed([(kept, fresh)]).features.tolist() == [[4, 4, 4, 4]]
    faces.replace_features(connection, "lengths", {kept: fresh})
    assert list(faces.load(connection, gallery, LENGTHS).outdated) == [gone]


def test_a_face_is_reached_only_through_its_gallery(connection, gallery):
    (face_id,), _ = enrol(connection, gallery, "a", 1)
    with pytest.raises(NotFound):
        faces.get(
            connection, galleries.create(connection, "other", GallerySettings(), "x"), face_id
        )


def test_pages_cover_everyone_once(connection, gallery):
    names = {"a", "B", "é", "100%", "x_y", "xzy", "李"}
    for name in names:
        people.create(connection, gallery, name)
    seen, token = [], ""
    while True:
        page = people.page(connection, gallery, Paging(2, token))
        seen += [person.person_id for person in page.items]
        if not (token := page.next_token):
            break
    assert sorted(seen) == sorted(names)
    for search, expected in [("%", "100%"), ("x_", "x_y"), ("É", "é")]:
        (found,) = people.page(connection, gallery, Paging(), search).items
        assert found.person_id == expected


def test_composed_and_decomposed_ids_are_one_person(connection, gallery):
    people.create(connection, gallery, "Ame\u0301lie")
    with pytest.raises(Conflict):
        people.create(connection, gallery, "Am\u00e9lie")


@pytest.mark.parametrize("person_id", ["", " ", "a\0b", "x" * 257])
def test_unusable_ids_are_refused(connection, gallery, person_id):
    with pytest.raises(InvalidText):
        people.create(connection, gallery, person_id)


def test_adopted_faces_are_deleted_only_from_their_gallery(connection, gallery):
    enrol(connection, gallery, "a", 1)
    new = [faces.NewFace(name, b"crop", "lengths", np.ones(4), adopted=True) for name in "xy"]
    ids, _ = faces.add(connection, gallery, people.get(connection, gallery, "a"), new)
    assert sorted(faces.adopted(connection, gallery, None)) == ids
    other = galleries.create(connection, "other", GallerySettings(), "x")
    assert faces.delete_many(connection, other, ids) == []
    assert faces.delete_many(connection, gallery, ids[:1]) == ids[:1]
    assert faces.delete_many(connection, gallery, ids) == ids[1:]
    assert people.get(connection, gallery, "a").faces == 1


def test_a_webhooks_gallery_ends_with_its_deletion(connection):
    made = time.time() - 1
    for kind in ("enrolled", "gallery_deleted", "gallery_created", "enrolled"):
        audit.add(connection, audit.Kind(kind), None, gallery="tenant")
    found, _ = audit.after(connection, audit.Filter(gallery="tenant", as_of=made), 0)
    assert [event.kind for event in found] == ["enrolled", "gallery_deleted"]
