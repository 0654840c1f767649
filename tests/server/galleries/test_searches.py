"""Searches of several galleries, and searches that are recorded."""

import json

import pytest

from eigengate.client import Client, FailedPreconditionError, PermissionDeniedError
from tests.support.faces import enroll_all, split


@pytest.fixture
def sites(client, gallery_name, orl):
    """Two galleries that have one person in common, and that person's picture."""
    people = list(split(orl, 9)[0].items())
    north, south = (client.create_gallery(gallery_name + x, framing="cropped") for x in "ns")
    enroll_all(north, dict(people[:5]))
    enroll_all(south, {f"south {name}": files for name, files in people[4:]})
    return north, south, *people[4]


def test_several_galleries_keep_one_rate_and_name_every_match(server, client, sites, orl):
    north, south, name, files = sites
    seen = north.identify(files[0], top=1, also=[south.name, north.name])
    matches = {(one.gallery, one.person_id) for one in seen.candidates if one.matched}
    assert matches == {(north.name, name), (south.name, f"south {name}")}
    assert seen.threshold == north.identify(files[0], false_accept_rate=0.0015).threshold
    assert north.identify(orl["s40"][0], also=south.name).verdict == "unknown"

    secret = client.create_key("north", scopes="identify", galleries=[north.name]).secret
    with Client(server.address, api_key=secret) as limited, pytest.raises(PermissionDeniedError):
        limited.gallery(north.name).identify(files[0], also=south.name)
    south.train(features="pixels")
    with pytest.raises(FailedPreconditionError, match="differently"):
        north.identify(files[0], also=south.name)


def test_a_gallery_can_record_its_searches(client, sites, orl):
    north, south, name, files = sites
    south.train(record_searches=True)
    north.identify(files[0], also=south.name)
    south.identify(orl["s40"][0])
    south.verify(f"south {name}", orl["s40"][0])
    kinds = ["identified", "verified"]
    assert list(client.events(gallery=north.name, kinds=kinds)) == []
    events = client.events(gallery=south.name, kinds=kinds)
    assert [(x.kind, x.person_id, json.loads(x.detail)["verdict"]) for x in events] == [
        ("identified", f"south {name}", "match"),
        ("identified", None, "unknown"),
        ("verified", f"south {name}", "unknown"),
    ]
