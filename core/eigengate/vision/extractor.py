"""What recognition needs to know about the features that it is given."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]
"""Height × width for grey, height × width × 3 for RGB."""
Vector = NDArray[np.float32]


class Framing(StrEnum):
    DETECT = "detect"
    CROPPED = "cropped"


class Features(StrEnum):
    AUTO = "auto"
    PIXELS = "pixels"
    TEXTURE = "texture"
    NEURAL = "neural"


@dataclass(frozen=True, eq=False)
class Population:
    """How an embedder's d numbers vary over all faces, as `eigengate models calibrate` fits it.

    It is a mixture of K components, which `recognition.neural.population` fits and applies.

    nuisance: (n, d) rows D by which an embedding x is first levelled, to x − xDᵀD.
    weights, biases: (d, K) and (K,) give the logarithms of the components' posteriors.
    means: (K, d).
    axes, floors: (K, r, d) and (K,) give each component's covariance, axesᵀ axes + floor · I.
    centre, spread: those of impostors' scores, before they are scaled to 0 and 1.
    poor_length, good_length: an embedding's length at quality 0 and 1, or 0 if it says nothing.
    """

    nuisance: Vector
    weights: Vector
    biases: Vector
    means: Vector
    axes: Vector
    floors: Vector
    centre: float
    spread: float
    poor_length: float = 0.0
    good_length: float = 0.0

    def quality(self, features: NDArray[Any]) -> NDArray[Any]:
        """From 0 to 1, for neural features (…, d + 2): the lesser of clarity and strength."""
        clarity: NDArray[Any] = features[..., -2].clip(0, 1)
        if not self.good_length:
            return clarity
        strength = np.interp(
            np.exp(features[..., -1]), (self.poor_length, self.good_length), (0, 1)
        )
        return np.asarray(np.minimum(clarity, strength), np.float32)


@dataclass(frozen=True)
class Extractor:
    """`name` changes whenever features would.

    earlier: the names of extractors whose features also hold texture, before their last two
        numbers. Without it they serve as this one's, until their faces are measured again.
    """

    name: str
    features: Features
    size: int
    population: Population | None = None
    earlier: tuple[str, ...] = ()
    framing: Framing = Framing.DETECT

    @property
    def embedder(self) -> str:
        """Its fingerprint, or nothing for other features."""
        return self.name.rpartition("-")[2] if self.features is Features.NEURAL else ""
