"""Who came in: each person's first and last entry on each day. And who was refused."""

from collections.abc import Collection
from dataclasses import replace
from datetime import date, datetime, time, timedelta, tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from eigengate.server.call import Call
from eigengate.server.errors import invalid
from eigengate.server.events.trail import confined
from eigengate.store.paging import DEFAULT_SIZE, MAX_SIZE, Page, Paging
from eigengate.store.records import audit
from eigengate.store.records.audit import Entries, Filter


def page(call: Call, wanted: Filter, zone_name: str, paging: Paging) -> Page[tuple[date, Entries]]:
    """Whole days, until the page is full. Its token is the day to go on with."""
    zone = time_zone(zone_name)
    wanted = replace(confined(call, wanted), kinds=(), allowed=True)
    if paging.token:
        try:
            wanted = replace(wanted, since=_midnight(date.fromisoformat(paging.token), zone))
        except ValueError:
            raise invalid("page_token is not one that this list returned") from None
    rows: list[tuple[date, Entries]] = []
    with call.services.database.read() as connection:
        while (first := audit.first_time(connection, wanted)) is not None:
            day = datetime.fromtimestamp(first, zone).date()
            if rows and len(rows) >= min(paging.size or DEFAULT_SIZE, MAX_SIZE):
                return Page(rows, day.isoformat())
            end = _midnight(day + timedelta(1), zone)
            until = end if wanted.until is None else min(end, wanted.until)
            rows += [
                (day, one)
                for one in audit.entries(connection, replace(wanted, since=first, until=until))
            ]
            wanted = replace(wanted, since=end)
    return Page(rows, "")


def refused(call: Call, wanted: Filter, refusals: Collection[str]) -> list[Entries]:
    """Who was denied most often, for the filter's reasons or else for these."""
    wanted = replace(
        confined(call, wanted), kinds=(), allowed=False, reasons=wanted.reasons or refusals
    )
    with call.services.database.read() as connection:
        return audit.entries(connection, wanted, most=50)


def time_zone(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name or "UTC")
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise invalid(f"expected a time zone such as 'Europe/Paris', got {name[:60]!r}") from None


def _midnight(day: date, zone: tzinfo) -> float:
    return datetime.combine(day, time(), zone).timestamp()
