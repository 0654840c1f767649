"""Failed attempts, as doors and people both count them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Failures:
    """How many attempts failed in a row, and until when that counts."""

    count: int = 0
    until: float = 0.0

    def columns(self) -> dict[str, float]:
        return {"failures": self.count, "failures_until": self.until}
