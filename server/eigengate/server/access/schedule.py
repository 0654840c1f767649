"""A door's hours, by the clock on its wall."""

import functools
import re
import zoneinfo
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from enum import StrEnum, auto

_CLOCK = re.compile(r"([01]?[0-9]|2[0-3]):([0-5][0-9])|24:00")
_DAY = 24 * 60


class InvalidRules(ValueError):
    pass


class Weekday(StrEnum):
    MONDAY = auto()
    TUESDAY = auto()
    WEDNESDAY = auto()
    THURSDAY = auto()
    FRIDAY = auto()
    SATURDAY = auto()
    SUNDAY = auto()


_WEEK = list(Weekday)


@dataclass(frozen=True)
class Window:
    """From `start` on each of `days` until `end`, which may fall on the next day.

    With no `groups` it is for everyone.
    """

    days: tuple[Weekday, ...]
    start: str
    end: str
    groups: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if not 1 <= len(self.days) <= len(_WEEK):
            raise InvalidRules("a window needs from one to seven days")
        if _minutes(self.start) in (_DAY, _minutes(self.end)):
            raise InvalidRules(
                f"the window {self.start}-{self.end} is empty; a whole day is 00:00-24:00"
            )

    def began(self, local: datetime) -> date | None:
        """The day on which this window began, if it is open at that time."""
        now, start, end = 60 * local.hour + local.minute, _minutes(self.start), _minutes(self.end)
        if now >= start and (now < end or end < start):
            day = local.date()
        elif now < end < start:
            day = local.date() - timedelta(days=1)
        else:
            return None
        return day if _WEEK[day.weekday()] in self.days else None


def _minutes(clock: str) -> int:
    if not (match := _CLOCK.fullmatch(clock)):
        raise InvalidRules(f"expected a time such as 08:30, got {clock[:40]!r}")
    return 60 * int(match[1]) + int(match[2]) if match[1] else _DAY


ALWAYS = Window(tuple(Weekday), "00:00", "24:00")


@functools.cache
def _zones() -> set[str]:
    # "localtime" is whatever zone the machine happens to be in.
    return zoneinfo.available_timezones() - {"localtime"}


def check_zone(name: str) -> None:
    if name not in _zones():
        raise InvalidRules(f"expected a time zone such as 'Europe/Paris', got {name[:60]!r}")


def check_date(day: str) -> None:
    try:
        valid = date.fromisoformat(day).isoformat() == day
    except ValueError:
        valid = False
    if not valid:
        raise InvalidRules(f"expected a holiday such as 2030-12-25, got {day[:40]!r}")
