"""What recognition needs to know about the features that it is given."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.float32]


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
    """An embedder's output, and the cosines between two strangers' embeddings.

    Half of all pairs of strangers pass `median_cosine`, and 1 in 10,000 passes `rare_cosine`.
    """

    size: int
    median_cosine: float
    rare_cosine: float


@dataclass(frozen=True)
class Extractor:
    """`name` changes whenever features would. Neural ones are the embedding, then texture."""

    name: str
    features: Features
    size: int
    embedding: Embedding | None = None
