"""A name that passes from a deleted gallery to a new one carries nothing along."""

import pytest

from eigengate.client import AuthenticationError, Client, PermissionDeniedError


def test_keys_and_events_end_with_their_gallery(server, client, gallery_name):
    def limited(*names):
        return Client(
            server.address, client.create_key("k", scopes="admin", galleries=names).secret
        )

    other = client.create_gallery(f"{gallery_name}-other").name
    client.create_gallery(gallery_name).create_person("old")
    alone, both = limited(gallery_name), limited(gallery_name, other)
    client.delete_gallery(gallery_name)
    client.create_gallery(gallery_name).create_person("new")

    with pytest.raises(AuthenticationError):
        alone.gallery(gallery_name).person("new")
    with pytest.raises(PermissionDeniedError):
        both.gallery(gallery_name).person("new")
    assert both.gallery(other).info().name == other
    seen = [(event.kind, event.person_id) for event in limited(gallery_name).events()]
    assert seen == [("gallery_created", None), ("person_created", "new")]
