"""A face cut from its picture, and the PNG in which it is stored."""

import io
import json
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from PIL import Image, PngImagePlugin

from eigengate.vision.errors import PictureError
from eigengate.vision.extractor import Pixels

if TYPE_CHECKING:
    from eigengate.vision.quality import Chip

PIXELS_SHAPE = (112, 92)

Landmarks = NDArray[np.float64]
"""5 × (x, y): the eyes, the nose and the mouth's corners, each pair from left to right."""

_NOTE = "eigengate"


@dataclass(frozen=True)
class Box:
    x: int
    y: int
    width: int
    height: int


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

    `placed_by` names the detector that gave the landmarks, and how it was used. `whole` says
    that the crop is the entire picture, though it may have been turned upright. `chip` is kept
    from judging the face, for measuring it.
    """

    box: Box
    crop: Pixels
    flaw: PictureError | None = None
    landmarks: Landmarks | None = None
    placed_by: str = ""
    whole: bool = True
    scene: Scene | None = None
    chip: "Chip | None" = None


@dataclass(frozen=True)
class Found:
    """A picture's largest faces, largest first, and how many it shows in all."""

    faces: list[FaceCrop]
    total: int


def pack(face: FaceCrop) -> bytes:
    """The crop as a PNG whose one text chunk says where the face lies in it."""
    landmarks = None if face.landmarks is None else face.landmarks.tolist()
    note = {"landmarks": landmarks, "placed_by": face.placed_by, "whole": face.whole}
    chunks = PngImagePlugin.PngInfo()
    chunks.add_text(_NOTE, json.dumps(note))
    out = io.BytesIO()
    Image.fromarray(face.crop).save(out, "PNG", compress_level=1, pnginfo=chunks)
    return out.getvalue()


def unpack(data: bytes) -> FaceCrop:
    image = Image.open(io.BytesIO(data), formats=["PNG"])
    note = json.loads(image.info.get(_NOTE, "{}"))
    if note.get("landmarks"):
        note["landmarks"] = np.array(note["landmarks"])
    return FaceCrop(Box(0, 0, *image.size), np.asarray(image), **note)
