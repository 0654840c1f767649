"""A clock that jumps erases nothing, and once it is corrected nothing waits for it."""

import time
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest

from eigengate.store import clock as clocks
from eigengate.store.database import Database, sqlite_url
from eigengate.store.records import audit, cursors
from eigengate.worker.upkeep.retention import remove_old_events
from tests.support.clock import Clock
from tests.support.faces import enroll_all, split
from tests.support.waiting import wait_until

HOUR, DAY = 3600, 86400


def test_a_jump_and_its_correction(start_server, tmp_path, orl):
    clock = Clock(tmp_path)
    server = start_server(env=clock.env)
    with server.client() as client:
        staff = client.create_gallery("staff", framing="cropped")
        enroll_all(staff, split(orl, 6)[0])
        staff.update_person("s5", card="5", consent_until=datetime.now(UTC) + timedelta(100))
        door = client.create_door("front", "staff", everyone=True, card_failures=1, liveness="off")
        events = [event.event_id for event in client.events()]

        clock.set(400 * DAY)
        for restart in (False, True):
            if restart:
                server.stop()
                server.start()
            time.sleep(1.5)  # Three turns of the worker.
            assert door.decide(orl["s5"][0], card="5").reason == "consent_expired"
        assert [event.event_id for event in client.events()][: len(events)] == events

        clock.set(HOUR)
        door.decide(orl["s6"][0], card="5")
        assert door.decide(orl["s5"][0], card="5").reason == "card_locked_out"
        staff.delete_person("s6")
        clock.set(0)
        assert door.decide(orl["s5"][0], card="5").reason == "allowed"
        staff.wait_for_erasure(30)

        staff.update_person("s5", consent_until=datetime.now(UTC) + timedelta(seconds=1))
        wait_until(lambda: door.decide(orl["s5"][0], card="5").reason == "unknown_card", "erasure")


@pytest.fixture
def database(tmp_path):
    with Database(sqlite_url(tmp_path)) as opened:
        yield opened


def test_a_jump_counts_once_it_has_lasted(database, monkeypatch):
    now = SimpleNamespace(running=0, ahead=0)
    fake = SimpleNamespace(
        time=lambda: 1e9 + now.running + now.ahead, monotonic=lambda: now.running
    )
    monkeypatch.setattr(clocks, "time", fake)
    clock = clocks.SettledClock(database)

    def believed_after(seconds, ahead):
        now.running, now.ahead = now.running + seconds, ahead
        return clock.now() - 1e9 - now.running

    assert [believed_after(*step) for step in ((0, 0), (1, -DAY), (1, 0))] == [0, -DAY, 0]
    assert [believed_after(*step) for step in ((1, DAY), (HOUR - 1, DAY), (1, DAY))] == [0, 0, DAY]


def test_what_was_stamped_in_the_future_holds_nothing_up(database, monkeypatch):
    now = time.time()
    with database.write() as connection:
        ids = [
            audit.add(connection, audit.Kind.ALARM, None, time=now + x * DAY) for x in (9, -2, 0)
        ]
        cursors.create(connection, "broker")
        with monkeypatch.context() as ahead:
            ahead.setattr(time, "time", lambda: now + HOUR)
            cursors.fail(connection, cursors.claim(connection, "broker", "one", 20), "away")
        assert cursors.claim(connection, "broker", "other", 20)
    remove_old_events(database, 1, now)
    with database.read() as connection:
        assert [event.id for event in audit.after(connection, audit.Filter(), 0)[0]] == ids[2:]
