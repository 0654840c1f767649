"""Neural features: a face's embedding at length 1, its clarity, and the logarithm of the length.

An embedder gives a short embedding for a face that it sees little of. That misses blur and cover,
which the clarity shows.
"""

import math
from dataclasses import dataclass

import numpy as np

from eigengate.vision.errors import PictureError
from eigengate.vision.extractor import Extractor, Features, Pixels, Vector
from eigengate.vision.face import Landmarks
from eigengate.vision.features.measurer import Framed
from eigengate.vision.finding.alignment import colour, similarity, warp
from eigengate.vision.networks import threads
from eigengate.vision.networks.embedder import Embedder


@dataclass(frozen=True)
class Embeddings:
    embedder: Embedder

    def extractor(self, prefix: str) -> Extractor:
        embedder = self.embedder
        name, *earlier = (f"{prefix}/neural-{n}-{embedder.fingerprint}" for n in (3, 2, 1))
        size = embedder.recipe.output_size + 2
        return Extractor(name, Features.NEURAL, size, embedder.population, tuple(earlier))

    def flaw(self, face: Framed) -> PictureError | None:
        return face.chip.blur

    def features(self, face: Framed, *, to_store: bool) -> Vector:
        """By the first good alignment, or else the best.

        A face that is stored is averaged with its mirror image, at three sizes. That evens out the
        error of its landmarks, which lowers the misses.
        """
        tried = []
        for landmarks in face.alignments:
            output = self.embedder.run(self._aligned(face.crop, landmarks))
            tried.append((_length(output), output, landmarks))
            if tried[-1][0] >= self.embedder.population.good_length:
                break
        length, output, landmarks = max(tried, key=lambda one: one[0])
        if to_store:
            centre = landmarks.mean(axis=0)
            sized = (centre + (landmarks - centre) * zoom for zoom in (1, 0.93, 1.07))
            squares = [self._aligned(face.crop, one) for one in sized]
            others = [*squares[1:], *(square[:, ::-1] for square in squares)]
            output = sum(threads.together(self.embedder.run, others), output)
        return np.append(output / _length(output), (face.chip.clarity, math.log(length))).astype(
            np.float32
        )

    def quality(self, features: Vector) -> float:
        return float(self.embedder.population.quality(features))

    def _aligned(self, pixels: Pixels, landmarks: Landmarks) -> Pixels:
        """The face in RGB where the network expects it."""
        recipe = self.embedder.recipe
        used = [at for at, point in enumerate(recipe.landmarks) if point]
        warping = similarity(landmarks[used], np.array([recipe.landmarks[at] for at in used]))
        return colour(warp(pixels, warping, (recipe.input_size, recipe.input_size)))


def _length(vector: Vector) -> float:
    return max(float(np.linalg.norm(vector)), 1e-12)
