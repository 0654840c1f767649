"""Bytes to upright pixels, and pixels to PNG. docs/pictures.md has the formats and limits."""

from eigengate.vision.extractor import Pixels
from eigengate.vision.pictures.decoding import Picture, decode, png, size
from eigengate.vision.pictures.limits import MAX_BYTES, MAX_PIXELS

__all__ = ["MAX_BYTES", "MAX_PIXELS", "Picture", "Pixels", "decode", "png", "size"]
