"""Times of day in a zone, as SQL that both databases take."""

import math
from dataclasses import dataclass
from datetime import datetime, tzinfo

import sqlalchemy as sa

_DAY, _QUARTER_HOUR = 86400, 900


@dataclass(frozen=True)
class DayTimes:
    """Seconds after midnight. If `end` is not after `start`, they run through midnight."""

    start: int
    end: int
    zone: tzinfo

    def hold(self, time: sa.Column[float], first: float, last: float) -> sa.ColumnElement[bool]:
        """For a column whose values are from `first` to `last`."""
        offset: sa.ColumnElement[int] = sa.literal(self._offset(first))
        if changes := self._changes(first, last):
            later = [(time >= when, self._offset(when)) for when in reversed(changes)]
            offset = sa.case(*later, else_=offset)
        # PostgreSQL's cast rounds, and SQLite's cuts off.
        seconds = sa.cast(sa.func.round(time - 0.5), sa.BigInteger) + offset - self.start
        return seconds % _DAY < ((self.end - self.start) % _DAY or _DAY)

    def _offset(self, when: float) -> int:
        offset = datetime.fromtimestamp(when, self.zone).utcoffset()
        return int(offset.total_seconds()) if offset else 0

    def _changes(self, first: float, last: float) -> list[int]:
        """When the zone's clocks change, which is on a quarter of an hour."""
        return [
            when
            for day in range(int(first) // _DAY * _DAY, math.ceil(last), _DAY)
            if self._offset(day) != self._offset(day + _DAY)
            for when in range(day + _QUARTER_HOUR, day + _DAY + 1, _QUARTER_HOUR)
            if self._offset(when) != self._offset(when - _QUARTER_HOUR)
        ]
