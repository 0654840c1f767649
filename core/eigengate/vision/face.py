"""A face cut from its picture, and the PNG in which it is stored."""

import io
import json
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from PIL import Image, PngImagePlugin

from eigengate.vision.errors import Flaw, PictureError
from eigengate.vision.extractor import Pixels

PIXELS_SHAPE = (112, 92)
MAX_FACES = 32
# Across a face, no extractor can do with fewer pixels than the first, or gains from more.
MIN_SIDE, AMPLE_SIDE = 24, 140

Landmarks = NDArray[np.float64]
"""5 × (x, y): the eyes, the nose and the mouth's corners, each pair from left to right."""


@dataclass(frozen=True)
class Box:
    x: int
    y: int
    width: int
    height: int

    @classmethod
    def between(cls, corners: NDArray[np.float64]) -> Self:
        """From its top left and bottom right."""
        (left, top), (right, bottom) = np.rint(corners).astype(int).tolist()
        return cls(left, top, right - left, bottom - top)


@dataclass(frozen=True)
class Scene:
    """A picture, with the top left and bottom right of a face's box in it, and the face's roll.

    `landmarks` are in the pixels of the picture at its full size, as a `FaceCrop`'s box is.
    """

    pixels: Pixels
    corners: NDArray[np.float64]
    roll: float
    landmarks: Landmarks


@dataclass(frozen=True)
class FaceCrop:
    """`box` is in the upright picture's pixels, and `landmarks` are in those of `crop`.

    `placed_by` names the finder that gave the landmarks, and how it was used. `whole` says
    that the crop is the entire picture, though it may have been turned upright.
    """

    box: Box
    crop: Pixels
    landmarks: Landmarks | None = None
    placed_by: str = ""
    whole: bool = True
    scene: Scene | None = None


@dataclass(frozen=True)
class Found:
    """A picture's largest faces, largest first, and how many it shows in all."""

    faces: list[FaceCrop]
    total: int

    @property
    def near(self) -> list[FaceCrop]:
        """The largest face, and those that are at least half as wide."""
        return [face for face in self.faces if 2 * face.box.width >= self.faces[0].box.width]

    def picked(self, place: int) -> FaceCrop:
        if not self.faces:
            raise PictureError(Flaw.NO_FACE, "the picture shows no face")
        if place >= len(self.faces):
            message = f"this picture has faces 0 to {len(self.faces) - 1}, and no face {place}"
            raise PictureError(Flaw.NO_FACE, message)
        return self.faces[place]


def pack(face: FaceCrop) -> bytes:
    """The crop as a PNG whose one text chunk says where the face lies in it."""
    landmarks = None if face.landmarks is None else face.landmarks.tolist()
    note = {"landmarks": landmarks, "placed_by": face.placed_by, "whole": face.whole}
    chunks = PngImagePlugin.PngInfo()
    chunks.add_text("eigengate", json.dumps(note))
    out = io.BytesIO()
    Image.fromarray(face.crop).save(out, "PNG", compress_level=1, pnginfo=chunks)
    return out.getvalue()


def unpack(data: bytes) -> FaceCrop:
    image = Image.open(io.BytesIO(data), formats=["PNG"])
    note = json.loads(image.info.get("eigengate", "{}"))
    if note.get("landmarks"):
        note["landmarks"] = np.array(note["landmarks"])
    return FaceCrop(Box(0, 0, *image.size), np.asarray(image), **note)
