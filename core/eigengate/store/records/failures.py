"""Failed attempts, as doors and people both count them."""

from dataclasses import dataclass
from typing import Self

from eigengate.store.clock import has_gone_back
from eigengate.store.database import Row


@dataclass(frozen=True)
class Failures:
    """How many attempts failed in a row, until when that counts, and when the last one did."""

    count: int = 0
    until: float = 0.0
    since: float = 0.0

    @classmethod
    def of(cls, row: Row) -> Self:
        return cls(row.failures, row.failures_until or 0.0, row.failures_since or 0.0)

    def at(self, now: float) -> Self:
        """Those that still count."""
        return self if now < self.until and not has_gone_back(self.since, now) else type(self)()

    def columns(self) -> dict[str, float]:
        return {"failures": self.count, "failures_until": self.until, "failures_since": self.since}
