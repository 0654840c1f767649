"""What the server makes of a reader's reports, and of their absence."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from eigengate.client import DoorHealth, InvalidRequestError, OfflineAttempt, OfflineRules
from tests.server.admission.test_load import metric
from tests.support.clock import Clock
from tests.support.waiting import wait_until

WELL = DoorHealth(camera_up=True, card_reader_up=True, panel_up=True)


def door_of(client, name):
    client.create_gallery(name).import_people([{"person_id": "ada", "card": "0047"}])
    return client.create_door(name, name, everyone=True, liveness="off")


def history(client, door):
    events = sorted(client.events(door=door.name), key=lambda event: event.event_id)
    return [event.kind for event in events[1:]]


def test_each_change_is_one_event(server_on_each_database, gallery_name):
    client = server_on_each_database.client()
    door = door_of(client, gallery_name)
    assert door.info().reader is None
    broken = DoorHealth(camera_up=True, card_reader_up=False, panel_up=False, tampered=True)
    for health in (DoorHealth(), WELL, WELL, broken, broken):
        door.report(health)
    info = door.info()
    assert (info.reader, info.camera_up, info.panel_up, info.tampered) == ("online", 1, 0, 1)
    door.report(broken, stopping=True)
    assert (door.info().reader, door.info().camera_up) == ("offline", None)
    assert history(client, door) == [
        *("reader_online", "camera_up", "card_reader_up", "panel_up"),
        *("card_reader_down", "panel_down", "alarm", "reader_offline"),
    ]


@pytest.mark.parametrize("options", [[], ["--no-worker"]])
def test_a_silent_reader_is_offline_within_half_a_minute(start_server, tmp_path, options):
    clock = Clock(tmp_path)
    server = start_server(*options, env=clock.env)
    client = server.client()
    door = door_of(client, "front")
    door.report(DoorHealth(camera_up=True))
    assert metric(server, "eigengate_door_parts", state="up") == 2
    clock.set(25)
    assert (door.info().reader, door.info().camera_up) == ("offline", None)
    assert metric(server, "eigengate_door_parts", part="reader", state="down") == 1
    if not options:
        wait_until(lambda: "reader_offline" in history(client, door), "the event")
    door.report(DoorHealth())
    assert history(client, door)[2:] == ["reader_offline", "reader_online"]


def test_offline_attempts_are_recorded_once_and_open_nothing(server_on_each_database, gallery_name):
    client = server_on_each_database.client()
    door = door_of(client, gallery_name)
    client.gallery(gallery_name).block_card("0047")
    attempts = [
        OfflineAttempt("a", "0047", 0.01, True),
        OfflineAttempt("b", "\0" * 999, 1e9, False),
    ]
    for _ in range(2):
        door.report(WELL, attempts)
    known, unknown = sorted(
        client.events(door=door.name, kinds="offline_attempt"), key=lambda event: event.event_id
    )
    assert (known.holder_id, known.allowed, known.detail) == ("ada", None, '{"passed": true}')
    assert unknown.holder_id is None
    assert datetime.now(UTC) - timedelta(minutes=5) < unknown.time < known.time
    (alarm,) = client.events(door=door.name, kinds="alarm")
    assert json.loads(alarm.detail) == {"cause": "blocked_card", "passed": True}
    with pytest.raises(InvalidRequestError, match="seconds_ago"):
        door.report(WELL, [OfflineAttempt("c", "1", float("nan"), False)])


def test_a_reader_is_told_the_offline_rule_and_a_lockdown(client, gallery_name):
    door = door_of(client, gallery_name)
    assert door.report(WELL) == OfflineRules("stay_shut", lockdown=False)
    door.update(offline="pass_cards")
    client.lock_down([door.name])
    assert door.report(WELL) == OfflineRules("pass_cards", lockdown=True)
