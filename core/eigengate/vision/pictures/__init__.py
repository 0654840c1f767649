"""Bytes to upright pixels, and pixels to PNG. docs/pictures.md has the formats and limits."""

from eigengate.vision.extractor import Pixels
from eigengate.vision.formats.limits import MAX_BYTES, MAX_PIXELS
from eigengate.vision.pictures.decoding import Picture, decode, png, size

__all__ = ["MAX_BYTES", "MAX_PIXELS", "Picture", "Pixels", "decode", "png", "size"]
