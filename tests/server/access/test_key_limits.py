"""Keys that expire or see some doors alone, and what a decision leaves of its card."""

import gzip
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

from eigengate.client import AuthenticationError, Client, InvalidRequestError, NotFoundError
from tests.support.clock import Clock
from tests.support.waiting import wait_until
from tests.system.test_stored_data import FIXTURES


def test_a_guard_sees_their_doors_alone(server_on_each_database, gallery_name):
    admin, names = server_on_each_database.client(), [f"{gallery_name} {x}" for x in "abc"]
    people = [{"person_id": name, "card": name, "card_only": True} for name in names]
    admin.create_gallery(gallery_name).import_people(people)

    def enter(name):
        door = admin.create_door(name, gallery_name, everyone=True, liveness="off")
        assert door.decide([], name).allowed

    enter(names[0])
    admin.delete_door(names[0])
    for name in names:
        enter(name)
    new = admin.create_key("guard", scopes="audit", doors=names[:2])
    guard = Client(server_on_each_database.address, new.secret)
    assert new.key.doors == [door.name for door in guard.doors()] == names[:2]
    assert sorted(event.door for event in guard.events()) == sorted(2 * names[:2])
    assert list(guard.events(door=names[2])) == []
    assert [row.person_id for row in guard.attendance()] == names[:2]
    assert next(iter(guard.watch_events(after=0))).door == names[0]

    admin.delete_door(names[0])
    enter(names[0])
    assert {event.door for event in guard.events()} == {names[1]}
    admin.delete_door(names[1])
    with pytest.raises(AuthenticationError):
        list(guard.events())


def test_limits_that_would_not_hold_are_refused(client):
    with pytest.raises(NotFoundError):
        client.create_key("guard", scopes="audit", doors=["absent"])
    for limits, cause in [
        ({"scopes": "admin", "doors": ["front"]}, "one scope is audit"),
        ({"scopes": "audit", "doors": []}, "at least one door"),
        ({"scopes": "audit", "until": datetime(2020, 1, 1, tzinfo=UTC)}, "has passed"),
    ]:
        with pytest.raises(InvalidRequestError, match=cause):
            client.create_key("guard", **limits)


def fingerprints(file):
    with closing(sqlite3.connect(f"file:{file}?mode=ro", uri=True)) as database:
        return [x for (x,) in database.execute("SELECT fingerprint FROM events") if x]


def test_a_key_expires_and_a_cards_hash_is_cleared(start_server, tmp_path):
    clock = Clock(tmp_path)
    server = start_server(env=clock.env)
    admin, file = server.client(), server.data / "eigengate.db"
    admin.create_door("front", admin.create_gallery("staff").name, liveness="off")
    new = admin.create_key("temp", scopes="decide", until=datetime.now(UTC) + timedelta(hours=1))
    door = Client(server.address, new.secret).door("front")
    assert door.decide([], "0047").reason == "unknown_card" and len(fingerprints(file)) == 1
    clock.set(3601)
    with pytest.raises(AuthenticationError):
        door.decide([], "0047")
    wait_until(lambda: not fingerprints(file), "the hash to be cleared")


def test_the_upgrade_leaves_no_old_hash_in_the_files(start_server, tmp_path):
    file = tmp_path / "eigengate.db"
    file.write_bytes(gzip.decompress((FIXTURES / "0.2.0/eigengate.db.gz").read_bytes()))
    old = [one.encode() for one in fingerprints(file)]
    assert old
    start_server(data=tmp_path)

    def is_gone():
        stored = b"".join(one.read_bytes() for one in tmp_path.glob("eigengate.db*"))
        return not any(one in stored for one in old)

    wait_until(is_gone, "the scrub")
