"""The extractors: how a gallery finds faces and measures them."""

from dataclasses import dataclass

import cv2
import numpy as np

from eigengate.vision import pictures
from eigengate.vision.errors import ExtractorMissing
from eigengate.vision.extractor import Extractor, Features, Framing, Vector
from eigengate.vision.pictures import Pixels

PIXELS_SHAPE = (112, 92)


@dataclass(frozen=True)
class Box:
    x: int
    y: int
    width: int
    height: int


@dataclass(frozen=True)
class Face:
    box: Box
    crop: Pixels


class Pipeline:
    extractor = Extractor("cropped/pixels", Features.PIXELS, PIXELS_SHAPE[0] * PIXELS_SHAPE[1])

    def find(self, data: bytes) -> list[Face]:
        """The faces in a picture, largest first."""
        picture = pictures.decode(data, longest=256)
        if np.ptp(picture.pixels, axis=(0, 1)).max() < 4:
            return []
        return [Face(Box(0, 0, picture.width, picture.height), picture.pixels)]

    def measure(self, face: Face) -> Vector:
        return self.portrait(face)

    def portrait(self, face: Face) -> Vector:
        grey = face.crop if face.crop.ndim == 2 else cv2.cvtColor(face.crop, cv2.COLOR_RGB2GRAY)
        sized = cv2.resize(grey, PIXELS_SHAPE[::-1], interpolation=cv2.INTER_AREA)
        return sized.astype(np.float32).ravel()

    def keep(self, face: Face) -> bytes:
        """What is stored of a face."""
        return pictures.png(face.crop)

    def restore(self, crop: bytes) -> Face:
        """The inverse of `keep`."""
        return self.find(crop)[0]


class Vision:
    """The extractors that this machine can run."""

    def choose(self, framing: Framing, features: Features) -> Pipeline:
        if framing is not Framing.CROPPED or features not in (Features.AUTO, Features.PIXELS):
            raise ExtractorMissing("this server has only framing 'cropped' with features 'pixels'")
        return Pipeline()

    def named(self, name: str) -> Pipeline:
        if name != Pipeline.extractor.name:
            raise ExtractorMissing(f"this server lacks the extractor {name!r}")
        return Pipeline()
