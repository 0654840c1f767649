"""Bytes to upright pixels, and pixels to PNG."""

import io
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps, UnidentifiedImageError

from eigengate.vision.errors import Flaw, PictureError

Pixels = NDArray[np.uint8]
"""Height × width for grey, height × width × 3 for RGB."""

MAX_BYTES = 32 << 20
MAX_PIXELS = 120_000_000
_FORMATS = ("JPEG", "PNG", "PPM", "GIF", "WEBP", "TIFF", "BMP")

Image.MAX_IMAGE_PIXELS = None  # MAX_PIXELS stands in for it, with a clearer message.


@dataclass(frozen=True)
class Picture:
    """Upright pixels, which may be fewer than the file's `width` × `height`."""

    pixels: Pixels
    width: int
    height: int


def decode(data: bytes, longest: int | None = None) -> Picture:
    """Decodes a picture, reduced so that no side exceeds `longest`."""
    if not data:
        raise PictureError(Flaw.UNREADABLE, "the file is empty")
    if len(data) > MAX_BYTES:
        raise PictureError(Flaw.TOO_LARGE, f"the file has {len(data):,} bytes; the limit is 32 MiB")
    try:
        image: Image.Image = Image.open(io.BytesIO(data), formats=_FORMATS)
        if image.width * image.height > MAX_PIXELS:
            message = f"the picture is {image.width} × {image.height}; the limit is 120 megapixels"
            raise PictureError(Flaw.TOO_LARGE, message)
        ImageOps.exif_transpose(image, in_place=True)
        width, height = image.size
        image = image.convert("L" if image.mode in ("1", "L") else "RGB")
        if longest:
            image.thumbnail((longest, longest))
        return Picture(np.asarray(image), width, height)
    except PictureError:
        raise
    except UnidentifiedImageError:
        raise PictureError(Flaw.UNREADABLE, "the file is no picture of a known format") from None
    except Exception as error:  # Decoders raise all kinds of errors on damaged files.
        raise PictureError(Flaw.UNREADABLE, f"the picture is damaged: {error}") from error


def png(pixels: Pixels) -> bytes:
    out = io.BytesIO()
    Image.fromarray(pixels).save(out, "PNG", compress_level=1)
    return out.getvalue()
