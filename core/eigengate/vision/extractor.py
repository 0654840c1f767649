"""What recognition needs to know about the features that it is given."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]
Vector = NDArray[np.float32]

QUALITY_FEATURES = 2
LEAST_CLARITY = 0.45
"""A face that is blurred or half hidden is still about half a face."""


class Framing(StrEnum):
    DETECT = "detect"
    CROPPED = "cropped"


class Features(StrEnum):
    AUTO = "auto"
    PIXELS = "pixels"
    TEXTURE = "texture"
    NEURAL = "neural"


@dataclass(frozen=True)
class Embedding:
    """An embedder's output, as `eigengate models calibrate` measures it.

    median_cosine, rare_cosine: half of all impostor pairs pass the first, and 1 in 10,000 the
        second, once the nuisance is damped.
    poor_length, good_length: the output's length at quality 0 and 1. Both are 0 for an embedder
        whose lengths say nothing.
    nuisance: (r, size) rows D for which x − xDᵀD damps what all faces or all poor faces share.
    """

    size: int
    median_cosine: float
    rare_cosine: float
    poor_length: float = 0.0
    good_length: float = 0.0
    nuisance: Sequence[Sequence[float]] = ()

    def quality_of(self, length: NDArray[Any]) -> NDArray[Any]:
        if self.good_length <= self.poor_length:
            return np.ones_like(length)
        return np.asarray(
            np.interp(length, (self.poor_length, self.good_length), (0, 1)), np.float32
        )

    def damped(self, vectors: NDArray[Any]) -> NDArray[Any]:
        rest: NDArray[Any] = vectors - vectors @ self._nuisance.T @ self._nuisance
        return rest

    @cached_property
    def _nuisance(self) -> NDArray[np.float32]:
        return np.array(self.nuisance, np.float32).reshape(-1, self.size)


@dataclass(frozen=True)
class Extractor:
    """`name` changes whenever features would.

    Except for pixels, they are the embedding at length 1 if there is one, then texture, and last
    the face's clarity and the logarithm of the embedding's length.
    """

    name: str
    features: Features
    size: int
    embedding: Embedding | None = None


def qualities_of(features: NDArray[Any], embedding: Embedding | None) -> NDArray[Any]:
    """(…, d) features other than pixels to (…, 2) measures from 0 to 1: the face's clarity, and
    the strength of its embedding. Its quality is the lesser."""
    clarity, length = features[..., -2], np.exp(features[..., -1])
    return np.stack([clarity, embedding.quality_of(length) if embedding else clarity], axis=-1)
