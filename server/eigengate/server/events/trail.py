"""Reading the audit trail: by page, or as it grows."""

import time
from collections.abc import Iterator
from dataclasses import replace

from eigengate.server.call import Call
from eigengate.server.errors import (
    Forbidden,
    OutOfRange,
    stopping,
)
from eigengate.store.paging import Page, Paging
from eigengate.store.records import audit
from eigengate.store.records.audit import Event, Filter
from eigengate.store.records.keys import Scope

_POLL = 0.05
_HEARTBEAT = 10.0


def sees_cards(call: Call) -> bool:
    """A card's number is enough to copy it."""
    return bool(call.key.scopes & {Scope.ENROL, Scope.ADMIN})


def confined(call: Call, wanted: Filter) -> Filter:
    """To what the caller's key may see."""
    if wanted.card and not sees_cards(call):
        raise Forbidden("SCOPE_MISSING", "a filter by card takes a key that may also enrol")
    return replace(wanted, galleries=call.key.galleries, doors=call.key.doors)


def page(call: Call, wanted: Filter, paging: Paging, *, newest_first: bool) -> Page[Event]:
    wanted = confined(call, wanted)
    with call.services.database.read() as connection:
        return audit.page(connection, wanted, paging, newest_first=newest_first)


def watch(call: Call, wanted: Filter, after: int | None) -> Iterator[tuple[Event | None, int]]:
    """Yields each event with its cursor. First, and after a silence, it yields the cursor alone."""
    wanted, database = confined(call, wanted), call.services.database
    with database.read() as connection:
        latest = audit.latest(connection)
        cursor = latest if after is None else after or audit.removed_through(connection)
        _check(cursor, audit.removed_through(connection), latest)
    heartbeat = 0.0
    while not call.services.draining.is_set():
        call.checkpoint()
        if time.monotonic() > heartbeat:
            yield None, cursor
            heartbeat = time.monotonic() + _HEARTBEAT
        if (latest := database.confirm(audit.latest, None)) <= cursor:
            call.services.draining.wait(_POLL)
            continue
        with database.read() as connection:
            _check(cursor, audit.removed_through(connection), latest)
            found, cursor = audit.after(connection, wanted, cursor)
        yield from ((event, event.id) for event in found)
    raise stopping()


def _check(cursor: int, removed: int, latest: int) -> None:
    if not removed <= cursor <= latest:
        message = f"the cursor must be from {removed} to {latest}, or 0 for all that is kept"
        raise OutOfRange("CURSOR_OUT_OF_RANGE", message)
