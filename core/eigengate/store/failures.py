"""Failed attempts, as doors and people both count them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Failures:
    """How many attempts failed in a row, and when the last did."""

    count: int = 0
    last: float = 0.0

    def columns(self) -> dict[str, float]:
        return {"failures": self.count, "failed_at": self.last}
