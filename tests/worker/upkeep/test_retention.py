"""Old events wait for a webhook, but not for ever."""

import math
import time

import pytest

from eigengate.store.database import Database, sqlite_url
from eigengate.store.records import audit, cursors, webhooks
from eigengate.worker.upkeep.retention import remove_old_events


@pytest.fixture(params=["sqlite", "postgres_url"])
def database(request, tmp_path):
    is_local = request.param == "sqlite"
    with Database(
        sqlite_url(tmp_path) if is_local else request.getfixturevalue(request.param)
    ) as d:
        yield d


def test_undelivered_events_get_a_week_more(database):
    with database.write() as connection:
        hook = webhooks.create(connection, "http://127.0.0.1", [], None)
        held = cursors.claim(connection, hook.id, "worker", 60)
        ids = [
            audit.add(connection, audit.Kind.ENROLLED, None, time=time.time() - days * 86400)
            for days in (9, 7, 3, 2, 0)
        ]

    def kept():
        assert not all(remove_old_events(database, 1, time.time()) for _ in range(5))
        with database.read() as connection:
            return [event.id for event in audit.after(connection, audit.Filter(), 0)[0]]

    assert kept() == ids[1:]
    with database.write() as connection:
        cursors.advance(connection, held, ids[2], 60)
    assert kept() == ids[3:]
    with database.write() as connection:
        cursors.fail(connection, held, "stopped", math.inf)
    assert kept() == ids[4:]
