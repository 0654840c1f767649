"""What users are told about a fit."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from eigengate.recognition.settings import GallerySettings


@dataclass(frozen=True)
class Summary:
    """The fields are those of the protocol's `Model`."""

    revision: int
    settings: GallerySettings
    extractor: str
    rank: int
    relative_error: float
    people: int
    faces: int
    threshold: float
    seconds: float
    warm_started: bool
    iterations: int
    stop: str
    expected_false_accept_rate: float | None
    expected_miss_rate: float | None

    @classmethod
    def parse(cls, plain: Mapping[str, Any]) -> Self:
        """The inverse of `dataclasses.asdict` after a trip through JSON."""
        return cls(**{**plain, "settings": GallerySettings.parse(plain["settings"])})
