"""How far each consumer has come through the events, and which worker serves it for now."""

import random
import time
from dataclasses import dataclass

import sqlalchemy as sa

from eigengate.store.clock import has_gone_back
from eigengate.store.records import audit
from eigengate.store.tables import cursors as table
from eigengate.store.tables import events, webhooks

_FIRST_WAIT, _LONGEST_WAIT = 1.0, 30.0
_NEVER = 1e11  # A time in the year 5138: the `retry_at` of a cursor that has stopped.


@dataclass(frozen=True)
class Cursor:
    name: str
    position: int
    holder: str | None
    lease_until: float | None
    failures: int
    retry_at: float | None
    last_error: str | None

    def is_due(self, holder: str) -> bool:
        """Whether `holder` may try now: no back-off runs, nor another's lease."""
        # A back-off begins as the lease ends, and no lease is as long as clocks may differ.
        if has_gone_back(self.lease_until or 0, time.time()):
            return self.retry_at != _NEVER
        taken_until = None if self.holder in (holder, None) else self.lease_until
        return max(self.retry_at or 0, taken_until or 0) <= time.time()


def back_off(failures: int) -> float:
    """The seconds to wait after that many failures in a row.

    Up to half is left out at random, so that those who failed together do not return together.
    """
    return min(_FIRST_WAIT * 2.0 ** min(failures - 1, 16), _LONGEST_WAIT) * random.uniform(0.5, 1)


def create(connection: sa.Connection, name: str) -> None:
    """Starts a cursor at the present."""
    connection.execute(table.insert().values(name=name, position=audit.latest(connection)))


def delete(connection: sa.Connection, name: str) -> None:
    connection.execute(table.delete().where(table.c.name == name))


_BEHIND = table.select().where(
    table.c.position < sa.select(sa.func.max(events.c.id)).scalar_subquery()
)


def behind(connection: sa.Connection, name: str | None) -> list[Cursor]:
    """The cursor of that name, or else the webhooks' cursors, where events lie ahead."""
    among = table.c.name.in_([name] if name else sa.select(webhooks.c.id))
    return [Cursor(**row._asdict()) for row in connection.execute(_BEHIND.where(among))]


def awaits_oldest(connection: sa.Connection, position: int) -> bool:
    """Whether a cursor at `position` has yet to pass the oldest event."""
    return bool(connection.scalar(sa.select(sa.func.min(events.c.id) > position)))


def slowest_webhook(connection: sa.Connection) -> int | None:
    """The least position among the webhooks that have not stopped."""
    query = sa.select(sa.func.min(table.c.position)).join_from(table, webhooks)
    running = sa.func.coalesce(table.c.retry_at, 0) < _NEVER
    position: int | None = connection.scalar(query.where(running))
    return position


def claim(connection: sa.Connection, name: str, holder: str, seconds: float) -> Cursor | None:
    """Leases the cursor, unless it is gone or not due."""
    row = connection.execute(table.select().where(table.c.name == name).with_for_update()).first()
    if row is None or not Cursor(**row._asdict()).is_due(holder):
        return None
    lease = {"holder": holder, "lease_until": time.time() + seconds}
    connection.execute(table.update().where(table.c.name == name).values(lease))
    return Cursor(**{**row._asdict(), **lease})


def advance(connection: sa.Connection, held: Cursor, position: int, seconds: float) -> bool:
    """Records progress and renews the lease. False if the cursor is gone or another's."""
    healthy = {"failures": 0, "retry_at": None, "last_error": None}
    return _update(
        connection, held, position=position, lease_until=time.time() + seconds, **healthy
    )


def fail(connection: sa.Connection, held: Cursor, error: str, pause: float = 0.0) -> None:
    """Gives up the lease, so that any worker may try after `pause` seconds and the back-off.

    An infinite pause stops the cursor for good.
    """
    failures = connection.scalar(sa.select(table.c.failures).where(table.c.name == held.name)) or 0
    retry_at = min(time.time() + pause + back_off(failures + 1), _NEVER)
    retry = {"failures": failures + 1, "retry_at": retry_at}
    _update(connection, held, holder=None, lease_until=time.time(), last_error=error, **retry)


def release(connection: sa.Connection, holder: str) -> None:
    free = table.update().values(holder=None, lease_until=None)
    connection.execute(free.where(table.c.holder == holder))


def _update(connection: sa.Connection, held: Cursor, **values: object) -> bool:
    ours = table.update().where(table.c.name == held.name, table.c.holder == held.holder)
    return connection.execute(ours.values(values)).rowcount == 1
