"""A door's weekly hours as text, such as "mon-fri 18:00-22:00 for cleaners"."""

import re
from typing import TYPE_CHECKING

from eigengate.cli.session import bad_input

if TYPE_CHECKING:
    from eigengate.client import Window

_DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_WINDOW = re.compile(r"(.+) (\d\d?:\d\d)-(\d\d?:\d\d)")
_FOR = re.compile(r"\s+for\s+", re.IGNORECASE)


def read_window(text: str) -> "Window":
    """Inside `failures`, read days, ranges of days or "daily", two times, and any groups."""
    from eigengate.client import Window

    hours, *whose = _FOR.split(text.strip(), maxsplit=1)
    groups = [group.strip() for names in whose for group in names.split(",")]
    tidy = re.sub(r" ?[-\u2013] ?", "-", " ".join(hours.casefold().split()))
    if not (found := _WINDOW.fullmatch(tidy)):
        raise bad_input(f'{text!r} is no window; write one like "mon-fri 08:00-18:00"')
    days: set[int] = set()
    for span in re.split(r"[, ]+", found[1].replace("daily", "mon-sun")):
        start, dash, end = span.partition("-")
        first, last = _day(start), _day(end if dash else start)
        days.update((first + step) % 7 for step in range((last - first) % 7 + 1))
    return Window(
        [_DAYS[day] for day in sorted(days)], found[2].zfill(5), found[3].zfill(5), groups
    )


def window_text(window: "Window") -> str:
    hours = f"{','.join(day[:3] for day in window.days)} {window.start}-{window.end}"
    return f"{hours} for {', '.join(window.groups)}" if window.groups else hours


def _day(name: str) -> int:
    for number, day in enumerate(_DAYS):
        if name[:3] == day[:3] and day.startswith(name):
            return number
    raise bad_input(f"{name!r} is no day; write mon, tue, wed, thu, fri, sat, sun or daily")
