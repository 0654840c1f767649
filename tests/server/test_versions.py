"""An update that rests on an old reading is refused."""

import pytest

from eigengate.client import FailedPreconditionError


def test_an_old_version_changes_nothing(client, gallery_name):
    gallery = client.create_gallery(gallery_name)
    gallery.import_people([{"person_id": "ada"}])
    door = client.create_door(gallery_name, gallery_name, liveness="off")
    for read, update, theirs, ours in [
        (door.info, door.update, {"groups": ["lab"]}, {"lockdown": True}),
        (gallery.info, gallery.train, {"adopt": True}, {"false_accept_rate": 0.01}),
        (
            lambda: gallery.person("ada"),
            lambda **details: gallery.update_person("ada", **details),
            {"card": "1"},
            {"groups": ["lab"]},
        ),
    ]:
        old = read().version
        update(version=old, **theirs)
        new = read().version
        with pytest.raises(FailedPreconditionError) as refused:
            update(version=old, **ours)
        assert refused.value.reason == "OUTDATED" and read().version == new != old
        update(version=new, **ours)
        assert read().version != new


def test_a_version_does_not_pass_to_a_namesake(client, gallery_name):
    client.create_gallery(gallery_name)
    old = client.create_door(gallery_name, gallery_name, liveness="off").info().version
    client.delete_door(gallery_name)
    assert client.create_door(gallery_name, gallery_name, liveness="off").info().version != old
