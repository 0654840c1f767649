"""The audit trail and attendance as CSV, for the command and the console alike."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from datetime import datetime, tzinfo

from eigengate.server.call import Call
from eigengate.server.events import attendance, trail
from eigengate.store import text
from eigengate.store.paging import Page, Paging
from eigengate.store.records import audit
from eigengate.store.records.audit import Event, Filter, Kind

_EVENT_COLUMNS = (
    *("event_id", "time_utc", "kind", "gallery", "door", "person_id", "person_number"),
    *("allowed", "reason", "score", "model", "key_id", "detail"),
    *("holder_id", "holder_number", "liveness", "other_faces"),
    *("display_name", "holder_display_name", "key_name", "face_compared", "operator", "threshold"),
)
_ATTENDANCE_COLUMNS = ("day", "gallery", "person", "name", "first", "last", "entries")

# A spreadsheet that expects semicolons or tabs ignores our quotes, and begins a cell after each.
_NOT_TEXT = re.compile(
    r"""(?:^|(?<=[;\t\r\n]))(?=[\s"]*[=+\-@\uff1d\uff0b\uff0d\uff20])"""
    r"|^(?=[\t\r]|(?:0\d+|\d{12,}|\d+[eE]\d+)$)"
)


def of_events(call: Call, wanted: Filter, zone_name: str, paging: Paging) -> Page[str]:
    zone = attendance.time_zone(zone_name)
    page = trail.page(call, wanted, paging, newest_first=False)
    people = (key for one in page.items for key in (one.person_key, one.holder_key))
    _record(call, wanted, people, {"events": len(page.items)})
    columns = ["time" if zone_name and one == "time_utc" else one for one in _EVENT_COLUMNS]
    rows = (_cells(event, zone) for event in page.items)
    return Page(_lines(paging, columns, rows), page.next_token)


def of_attendance(call: Call, wanted: Filter, zone_name: str, paging: Paging) -> Page[str]:
    page, zone = attendance.page(call, wanted, zone_name, paging), attendance.time_zone(zone_name)
    _record(
        call, wanted, (one.person_key for _, one in page.items), {"attendance": len(page.items)}
    )
    rows = (
        (
            *(day, one.gallery, one.person_id or f"erased #{one.person_key}", one.display_name),
            *(f"{datetime.fromtimestamp(when, zone):%H:%M:%S}" for when in (one.first, one.last)),
            one.entries,
        )
        for day, one in page.items
    )
    return Page(_lines(paging, _ATTENDANCE_COLUMNS, rows), page.next_token)


def _record(call: Call, wanted: Filter, people: Iterable[int | None], rows: dict[str, int]) -> None:
    gallery = text.comparable(wanted.gallery)
    # Those who are limited to a gallery may see its events, so no stranger to it adds one.
    is_own = gallery and (gallery in call.key.galleries or not call.key.galleries)
    call.record_reading(Kind.EVENTS_EXPORTED, gallery if is_own else None, people, rows)


def text_cell(text: str) -> str:
    """Return `text` with an apostrophe wherever a spreadsheet would compute or lose digits."""
    return _NOT_TEXT.sub("'", text)


def _cells(event: Event, zone: tzinfo) -> list[object]:
    # Spreadsheets take this for a time, and one with a T or an offset for text.
    when = f"{datetime.fromtimestamp(event.time, zone):%Y-%m-%d %H:%M:%S}"
    values = {**vars(event), **audit.fields(event), "time_utc": when}
    return [values[column] for column in _EVENT_COLUMNS]


def _lines(paging: Paging, columns: Sequence[str], rows: Iterable[Iterable[object]]) -> list[str]:
    # Without the byte order mark, Excel misreads every name beyond ASCII.
    headings = [] if paging.token else ["\ufeff" + _line(columns)]
    return [*headings, *map(_line, rows)]


def _line(cells: Iterable[object]) -> str:
    line = io.StringIO()
    csv.writer(line).writerow(text_cell(cell) if isinstance(cell, str) else cell for cell in cells)
    return line.getvalue()
