"""The formats in which the command writes pictures, by the suffix of a file's name."""

import io
from typing import TYPE_CHECKING, Any

from eigengate.cli.session import bad_input

if TYPE_CHECKING:
    from eigengate.vision.pictures import Pixels

# The pixels have been through one lossy codec already, so only JPEG changes them again.
_JPEG = {"format": "JPEG", "quality": 95, "subsampling": "4:4:4"}
_TIFF = {"format": "TIFF", "compression": "tiff_adobe_deflate"}
FORMATS: dict[str, dict[str, Any]] = {
    ".png": {"format": "PNG"},
    ".jpg": _JPEG,
    ".jpeg": _JPEG,
    ".webp": {"format": "WEBP", "lossless": True},
    ".tif": _TIFF,
    ".tiff": _TIFF,
    ".bmp": {"format": "BMP"},
    ".pgm": {"format": "PPM"},
    ".ppm": {"format": "PPM"},
}
SUFFIXES = {*FORMATS, ".avif", ".gif", ".heic", ".heif", ".jp2", ".jxl", ".pbm", ".pnm"}
"""Those that promise a picture, whether or not the command writes it."""


def checked(suffix: str) -> str:
    if suffix.lower() not in FORMATS:
        raise bad_input(f"cannot write a {suffix} file; the formats are {', '.join(FORMATS)}")
    return suffix.lower()


def encode(pixels: "Pixels", suffix: str) -> bytes:
    from PIL import Image

    image, content = Image.fromarray(pixels), io.BytesIO()
    if suffix == ".pgm" and image.mode != "L":
        raise bad_input("a .pgm file is grey, and this picture has colour; choose .ppm")
    try:
        (image.convert("RGB") if suffix == ".ppm" else image).save(content, **FORMATS[suffix])
    except (OSError, ValueError) as error:  # Such as a side that is too long for WebP.
        raise bad_input(f"cannot write this picture as {suffix}: {error}") from error
    return content.getvalue()
