"""What to believe of a clock that may jump."""

import math
import time
from contextlib import suppress

import sqlalchemy as sa

from eigengate.store.database import Database
from eigengate.store.tables import clock as table

SKEW = 60.0
"""Clocks that differ by fewer seconds agree."""
_LASTING = 3600.0


def has_gone_back(then: float, now: float) -> bool:
    """Whether the clock was put back after it read `then`. A wait that began then is void."""
    return then > now + SKEW


class SettledClock:
    """The time for what cannot be undone. It follows a jump only once that has lasted an hour.

    Its time is stored, so a restart is no way round that. A long stop looks like a jump too.
    """

    def __init__(self, database: Database) -> None:
        self._database = database
        # Each is what to add to the monotonic clock.
        self._believed: float | None = None
        self._seen = math.inf
        self._seen_since = 0.0
        self._stored = -math.inf

    def now(self) -> float:
        """Never later than the machine's time. Call it often, so that it notices each jump."""
        wall, running = time.time(), time.monotonic()
        if self._believed is None:
            with self._database.read() as connection:
                self._believed = (connection.scalar(sa.select(table.c.time)) or wall) - running
        offset = wall - running
        if abs(offset - self._seen) > SKEW:
            self._seen, self._seen_since = offset, running
        if abs(offset - self._believed) <= SKEW or running - self._seen_since >= _LASTING:
            self._believed = offset
        believed = running + self._believed
        if abs(believed - self._stored) > SKEW / 2:
            self._store(believed)
        return min(wall, believed)

    def _store(self, moment: float) -> None:
        # Another worker may be the first to add the row.
        with suppress(sa.exc.IntegrityError), self._database.write() as connection:
            if not connection.execute(table.update().values(time=moment)).rowcount:
                connection.execute(table.insert().values(name="settled", time=moment))
        self._stored = moment
