"""What each experiment hands to the page."""

from collections.abc import Callable
from dataclasses import dataclass

from eigengate.cli.studies.report import Html

Announce = Callable[[str], None]


@dataclass(frozen=True)
class Finding:
    """One line of the summary, and whether the measurement `agrees` with the thesis."""

    topic: str
    agrees: bool
    detail: str


@dataclass(frozen=True)
class Chapter:
    finding: Finding
    sections: list[Html]
