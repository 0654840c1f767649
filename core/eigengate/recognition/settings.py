"""A gallery's settings."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Self

from eigengate.factor.nmf import Solver
from eigengate.vision.extractor import Features, Framing

MAX_RANK = 2000


class InvalidSettings(ValueError):
    pass


class Method(StrEnum):
    METRIC = "metric"
    SVD = "svd"
    NMF = "nmf"


class Threshold(StrEnum):
    FALSE_ACCEPT_RATE = "false_accept_rate"
    EQUAL_ERROR = "equal_error"


CHOICES: dict[str, Any] = {
    "framing": Framing,
    "features": Features,
    "method": Method,
    "solver": Solver,
    "threshold": Threshold,
}


def checked_rate(rate: float) -> float:
    if not 1e-9 <= rate <= 0.5:
        raise InvalidSettings(f"false_accept_rate must be from 1e-9 to 0.5, not {rate}")
    return rate


@dataclass(frozen=True)
class GallerySettings:
    """`rank` 0 chooses the rank from the data. `embedder` is a neural gallery's fingerprint."""

    framing: Framing = Framing.DETECT
    features: Features = Features.AUTO
    method: Method = Method.METRIC
    rank: int = 0
    false_accept_rate: float = 0.003
    solver: Solver = Solver.HALS
    threshold: Threshold = Threshold.FALSE_ACCEPT_RATE
    adopt: bool = False
    require_consent: bool = False
    embedder: str = ""
    record_searches: bool = False

    def __post_init__(self) -> None:
        if not 0 <= self.rank <= MAX_RANK:
            raise InvalidSettings(f"rank must be from 0 (automatic) to {MAX_RANK}, not {self.rank}")
        checked_rate(self.false_accept_rate)

    @classmethod
    def parse(cls, plain: Mapping[str, Any]) -> Self:
        """The inverse of `dataclasses.asdict` after a trip through JSON."""
        return cls(**{key: CHOICES[key](x) if key in CHOICES else x for key, x in plain.items()})
