"""The thesis's features: the grey levels of a portrait, row by row."""

import numpy as np

from eigengate.vision.extractor import Extractor, Features, Vector
from eigengate.vision.face import PIXELS_SHAPE
from eigengate.vision.features.chip import Chip
from eigengate.vision.features.measurer import Framed
from eigengate.vision.finding.alignment import resized


class GreyLevels:
    def extractor(self, prefix: str) -> Extractor:
        return Extractor(f"{prefix}/pixels", Features.PIXELS, PIXELS_SHAPE[0] * PIXELS_SHAPE[1])

    def flaw(self, face: Framed) -> None:
        """A basis of pixels keeps only coarse shapes, which blur leaves as they are."""

    def features(self, face: Framed, *, to_store: bool = False) -> Vector:
        return resized(face.portrait, PIXELS_SHAPE).astype(np.float32).ravel()

    def quality(self, features: Vector) -> float:
        return Chip(features.reshape(PIXELS_SHAPE).astype(np.uint8)).clarity
