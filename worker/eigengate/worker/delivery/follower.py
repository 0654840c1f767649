"""Following the audit trail with a leased cursor, as webhooks and MQTT both do."""

import logging
import secrets
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from eigengate.store.database import Database
from eigengate.store.errors import Unavailable
from eigengate.store.records import audit, cursors
from eigengate.store.records.audit import Event, Filter

log = logging.getLogger(__name__)

POLL = 0.1
TIMEOUT = 10.0
_LEASE = 2 * TIMEOUT  # It outlasts one attempt, and is renewed with each record of progress.
# A quick run of events shares one commit, since on SQLite a door waits behind each.
_RECORD_SECONDS = 0.1


class Undelivered(Exception):
    """An attempt failed, for a cause that an operator may read.

    The receiver wants no other for `pause` seconds, which may be infinite.
    """

    def __init__(self, cause: str, pause: float = 0.0) -> None:
        super().__init__(cause)
        self.pause = pause


class Follower:
    """Takes turns at cursors with the followers of other workers."""

    def __init__(self, database: Database, stopping: threading.Event) -> None:
        self._database, self._stopping = database, stopping
        # SQLite has one process, so a lease that it finds is its own from before a crash.
        self._holder = secrets.token_hex(8) if database.shared else "local"

    def due(self, name: str | None = None) -> set[str]:
        """Those of `cursors.behind` to serve now. It costs one query; on SQLite, one a commit."""
        behind = self._database.confirm(cursors.behind, name)
        return {cursor.name for cursor in behind if cursor.is_due(self._holder)}

    def deliver(self, name: str, wanted: Filter, send: Callable[[Event], None]) -> None:
        """Sends a cursor's next events in order, up to the first that is `Undelivered`."""
        with self._database.write() as connection:
            held = cursors.claim(connection, name, self._holder, _LEASE)
        if held is None:
            return
        with self._database.read() as connection:
            events, end = audit.after(connection, wanted, held.position)
            if (removed := audit.removed_through(connection)) > held.position:
                log.warning("events expired undelivered", extra={"to": name, "through": removed})
        position, recorded_at, failure = held.position, time.monotonic(), None
        for event in events:
            if self._stopping.is_set():
                break
            if time.monotonic() > recorded_at + _RECORD_SECONDS and position > held.position:
                if not self._advance(held, position):
                    return
                recorded_at = time.monotonic()
            try:
                send(event)
            except Undelivered as error:
                log.warning("delivery failed", extra={"to": name, "cause": str(error)})
                failure = error
                break
            position = event.id
        else:
            position = end
        with self._database.write() as connection:
            if position > held.position:
                cursors.advance(connection, held, position, _LEASE)
            if failure:
                cursors.fail(connection, held, str(failure), failure.pause)

    def close(self) -> None:
        """Lets other workers take over at once. Failing that, the leases run out."""
        with suppress(Unavailable), self._database.write() as connection:
            cursors.release(connection, self._holder)

    def _advance(self, held: cursors.Cursor, position: int) -> bool:
        with self._database.write() as connection:
            return cursors.advance(connection, held, position, _LEASE)
