"""An ONNX network that turns an aligned face into a vector."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from eigengate.vision.extractor import Pixels, Population, Vector
from eigengate.vision.networks import runtime
from eigengate.vision.networks.catalog import Network, Recipe


@dataclass(frozen=True)
class Embedder:
    network: Network
    sha256: str
    recipe: Recipe
    population: Population

    @cached_property
    def fingerprint(self) -> str:
        """Changes with whatever would change an embedding."""
        r = self.recipe
        parts = (self.sha256, r.input_size, r.landmarks, r.channels, r.mean, r.std)
        return hashlib.sha256(repr(parts).encode()).hexdigest()[:10]

    def run(self, aligned: Pixels) -> Vector:
        """The network's raw output for an aligned RGB face."""
        r = self.recipe
        planes = aligned.transpose(2, 0, 1)[:: 1 if r.channels == "rgb" else -1]
        mean, std = np.array([r.mean, r.std], np.float32)[..., None, None]
        batch = ((planes.astype(np.float32, order="C") - mean) / std)[None]
        output = runtime.run(self.network, batch)[0]
        return np.asarray(output, np.float32).ravel()
