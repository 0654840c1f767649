"""An ONNX network that turns an aligned face into a vector."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from eigengate.vision.extractor import Embedding, Pixels, Vector
from eigengate.vision.face import Landmarks
from eigengate.vision.networks import runtime
from eigengate.vision.networks.catalog import Network, Recipe


@dataclass(frozen=True)
class Embedder:
    weights: Path
    sha256: str
    recipe: Recipe
    in_integers: bool = False

    @cached_property
    def network(self) -> Network:
        return Network(self.weights, in_integers=self.in_integers)

    @property
    def fingerprint(self) -> str:
        """Changes with whatever would change an embedding."""
        r = self.recipe
        parts = (self.sha256, r.input_size, r.landmarks, r.channels, r.mean, r.std)
        return hashlib.sha256(repr(parts).encode()).hexdigest()[:10]

    @cached_property
    def embedding(self) -> Embedding:
        r = self.recipe
        lengths = r.poor_length, r.good_length
        return Embedding(r.output_size, r.median_cosine, r.rare_cosine, *lengths, r.nuisance)

    def embed(
        self, pixels: Pixels, alignments: Iterable[Landmarks], *, mirror: bool = False
    ) -> tuple[Vector, float]:
        """An embedding's direction and length, by the first good alignment or else the best.

        With `mirror`, the direction is the mean of the face's and its mirror image's.
        """
        tried = []
        for landmarks in alignments:
            square = self.aligned(pixels, landmarks)[0]
            output = self.run(square)
            tried.append((_length(output), output, square))
            if tried[-1][0] >= self.recipe.good_length:
                break
        length, output, square = max(tried, key=lambda one: one[0])
        if mirror:
            output = output + self.run(square[:, ::-1])
        return output / np.float32(_length(output)), length

    def aligned(self, pixels: Pixels, landmarks: Landmarks) -> tuple[Pixels, Landmarks]:
        """The face in RGB where the network expects it, and its landmarks there."""
        from eigengate.vision.alignment import colour, similarity, warp  # OpenCV is slow to load.

        r = self.recipe
        used = [at for at, point in enumerate(r.landmarks) if point]
        affine = similarity(landmarks[used], np.array([r.landmarks[at] for at in used]))
        square = colour(warp(pixels, affine, (r.input_size, r.input_size)))
        return square, landmarks @ affine[:, :2].T + affine[:, 2]

    def run(self, aligned: Pixels) -> Vector:
        """The network's raw output for an aligned RGB face."""
        r = self.recipe
        planes = aligned.transpose(2, 0, 1)[:: 1 if r.channels == "rgb" else -1]
        mean, std = np.array([r.mean, r.std], np.float32)[..., None, None]
        batch = ((planes.astype(np.float32, order="C") - mean) / std)[None]
        output = runtime.run(self.network, batch)[0]
        return np.asarray(output, np.float32).ravel()


def _length(vector: Vector) -> float:
    return max(float(np.linalg.norm(vector)), 1e-12)
