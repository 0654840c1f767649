"""Lockdowns, hours by group, and who may open a door."""

import uuid
from datetime import UTC, datetime, timedelta

import pytest

from eigengate.client import Client, EigengateError, NotFoundError, Weekday, Window


@pytest.fixture
def server(server_on_each_database):
    return server_on_each_database


@pytest.fixture
def staff(client, gallery_name):
    gallery = client.create_gallery(gallery_name)
    gallery.import_people(
        {"person_id": group, "card": group, "groups": group, "card_only": True}
        for group in ("staff", "cleaners", "guests")
    )
    return gallery


@pytest.fixture
def doors(client, staff):
    return [
        client.create_door(uuid.uuid4().hex, staff.name, everyone=True, liveness="off")
        for _ in range(3)
    ]


def reasons(doors, card="staff"):
    return [door.decide([], card=card).reason for door in doors]


def test_a_lockdown_is_whole_and_ends_by_its_id(server, client, staff, doors):
    with pytest.raises(NotFoundError):
        client.lock_down([doors[0].name, "missing"])
    assert reasons(doors) == ["allowed"] * 3
    first = client.lock_down([doors[0].name, doors[1].name])
    assert reasons(doors) == ["lockdown", "lockdown", "allowed"]

    secret = client.create_key("k", scopes="admin", galleries=staff.name).secret
    elsewhere = client.create_door(
        uuid.uuid4().hex, client.create_gallery(f"{staff.name}2").name, liveness="off"
    )
    second = Client(server.address, secret).lock_down()
    assert sorted(second.doors) == sorted(door.name for door in doors)
    assert not elsewhere.info().rules.lockdown
    client.end_lockdown(first.lockdown_id)
    with pytest.raises(NotFoundError):
        client.end_lockdown(first.lockdown_id)
    with pytest.raises(EigengateError, match=second.lockdown_id):
        doors[0].update(lockdown=False)
    assert doors[0].update(card_failures=3).rules.lockdown
    assert reasons(doors) == ["lockdown"] * 3
    client.end_lockdown(second.lockdown_id)
    assert reasons(doors) == ["allowed"] * 3


def test_hours_differ_by_group(staff, doors):
    door, now = doors[0], datetime.now(UTC)
    later = [f"{now + timedelta(hours=hours):%H:%M}" for hours in (2, 3)]
    windows = [Window(Weekday, "00:00", "24:00", "staff"), Window(Weekday, *later, ["cleaners"])]
    assert door.update(time_zone="UTC", windows=windows).rules.windows[0].groups == ["staff"]
    found = [door.decide([], card=card).reason for card in ("staff", "cleaners", "guests")]
    assert found == ["allowed", "outside_hours", "outside_hours"]
    assert [person.person_id for person in door.admitted()] == ["cleaners", "staff"]
    staff.block_card("staff")
    staff.update_person("cleaners", suspended=True)
    assert list(door.admitted()) == []
