"""The JSON file that describes a user's own embedder."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from eigengate.vision.errors import ExtractorMissing
from eigengate.vision.extractor import Population
from eigengate.vision.networks.catalog import Recipe


@dataclass(frozen=True)
class Manifest(Recipe):
    """A recipe, and the figures that stand in for a population model until one is fitted.

    Half of all impostor pairs pass `median_cosine`, and 1 in 10,000 passes `rare_cosine`. Their
    defaults match hardly anyone.
    """

    median_cosine: float = 0.98
    rare_cosine: float = 0.99
    poor_length: float = 0.0
    good_length: float = 0.0
    nuisance: Sequence[Sequence[float]] = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        if not -1 < self.median_cosine < self.rare_cosine < 1:
            raise ValueError("expected -1 < median_cosine < rare_cosine < 1")
        if self.good_length and not 0 <= self.poor_length < self.good_length:
            raise ValueError("expected 0 <= poor_length < good_length")
        if any(len(row) != self.output_size for row in self.nuisance):
            raise ValueError(f"each row of nuisance must have {self.output_size} numbers")

    @staticmethod
    def read(path: Path) -> "Manifest":
        from pydantic import TypeAdapter, ValidationError

        try:
            return TypeAdapter(Manifest).validate_json(path.read_text("utf-8-sig", "replace"))
        except ValidationError as error:
            causes = (" ".join([*map(str, e["loc"]), e["msg"]]) for e in error.errors())
            raise ExtractorMissing(f"{path} is no valid manifest: {'; '.join(causes)}") from None

    @property
    def population(self) -> Population:
        """One component that changes nothing, so that a score follows from the plain cosine."""
        zeros = np.zeros((1, self.output_size), np.float32)
        return Population(
            weights=zeros.T,
            biases=zeros[:, 0],
            means=zeros,
            axes=zeros[None],
            floors=zeros[:, 0] + 1,
            centre=self.median_cosine,
            # 1 impostor in 10,000 lies so many spreads above the centre.
            spread=(self.rare_cosine - self.median_cosine) / 4.09,
            poor_length=self.poor_length,
            good_length=self.good_length,
            nuisance=np.array(self.nuisance, np.float32).reshape(-1, self.output_size),
        )
