"""Dates and times as people type them."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import MAXYEAR, date, datetime
from enum import StrEnum
from typing import Self
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from eigengate.roster.errors import TableError
from eigengate.v1.times import to_utc

_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)\b(.*)")
_YEAR_LAST = re.compile(r"(\d\d?)[-/.](\d\d?)[-/.](\d{4})\b(.*)")
_MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july", "august"),
    *("september", "october", "november", "december"),
)
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_MONTH = r"(?P<month>[A-Za-z]{3,})"
_SPELLED = [
    re.compile(rf"{first}[-/. ]+{second}[-/., ]+(?P<year>\d{{4}})\b(?P<clock>.*)")
    for first, second in ((_DAY, _MONTH), (_MONTH, _DAY))
]


class DateOrder(StrEnum):
    """How to read a date that ends with its year."""

    DMY = "dmy"
    MDY = "mdy"


@dataclass(frozen=True)
class Calendar:
    """What a date leaves unsaid: its zone (None for this machine's), and the order of its parts."""

    zone: ZoneInfo | None
    order: DateOrder | None

    @classmethod
    def of(cls, zone: str | None, order: DateOrder | None = None) -> Self:
        try:
            return cls(ZoneInfo(zone) if zone else None, order)
        except (ZoneInfoNotFoundError, ValueError, OSError) as error:
            raise TableError(f"{zone!r} is no time zone; give one such as Europe/Paris") from error

    def for_column(self, texts: Iterable[str]) -> Self:
        """Take the order from those of a column's dates that show it, if they agree."""
        shown = {_shown_order(text) for text in texts} - {None}
        return replace(self, order=shown.pop()) if len(shown) == 1 and not self.order else self

    def read(self, name: str, text: str) -> datetime | None:
        """Return the field's moment, or raise ValueError."""
        if not text:
            return None
        try:
            moment = to_utc(name, _parsed(self._iso(text)), self.zone)
        except OverflowError as error:
            raise ValueError(f"{text!r} is out of range; leave it empty for no limit") from error
        except AmbiguousDateError:
            raise
        except ValueError as error:
            raise ValueError(
                f"{text!r} is no date; write YYYY-MM-DD or YYYY-MM-DD HH:MM"
            ) from error
        return None if moment.year == MAXYEAR and name.endswith("until") else moment

    def _iso(self, text: str) -> str:
        if found := _YEAR_FIRST.fullmatch(text):
            year, month, day, clock = found.groups()
        elif found := _YEAR_LAST.fullmatch(text):
            day, month, year, clock = found.groups()
            order = self.order or _shown_order(text)
            if order is None and int(day) != int(month) and max(int(day), int(month)) <= 12:
                raise AmbiguousDateError(
                    f"{text!r} may begin with the day or the month; write it as YYYY-MM-DD"
                )
            if order is DateOrder.MDY:
                day, month = month, day
        elif found := _SPELLED[0].fullmatch(text) or _SPELLED[1].fullmatch(text):
            day, name, year, clock = found.group("day", "month", "year", "clock")
            month = str([one.startswith(name.lower()) for one in _MONTHS].index(True) + 1)
        else:
            return text
        clock = re.sub(r"^ +(\d):", r" 0\1:", clock)
        return f"{year}-{month:0>2}-{day:0>2}{clock}"


class AmbiguousDateError(ValueError):
    """A date that only a `DateOrder` can settle."""


def _shown_order(text: str) -> DateOrder | None:
    if found := _YEAR_LAST.fullmatch(text):
        first, second = int(found[1]), int(found[2])
        if second <= 12 < first:
            return DateOrder.DMY
        if first <= 12 < second:
            return DateOrder.MDY
    return None


def _parsed(iso: str) -> date:
    with suppress(ValueError):
        return date.fromisoformat(iso)
    return datetime.fromisoformat(iso)
