"""Bytes to upright pixels, and pixels to PNG. docs/pictures.md has the formats and limits."""

from eigengate.vision.pictures.decoding import Picture, decode, png, size
from eigengate.vision.pictures.limits import MAX_BYTES, MAX_PIXELS
from eigengate.vision.pictures.reduction import Pixels

__all__ = ["MAX_BYTES", "MAX_PIXELS", "Picture", "Pixels", "decode", "png", "size"]
