"""A decoded picture to 8-bit grey or RGB of a given size, a band at a time to save memory."""

import math

import numpy as np
from PIL import Image, TiffImagePlugin

from eigengate.vision.extractor import Pixels

_BAND = 1 << 22
# Bicubic resampling reads this many of the result's rows beyond either end of a band.
_REACH = 2


def memory(image: Image.Image, size: tuple[int, int]) -> int:
    """The most bytes that `reduced` takes, its result included."""
    margins = (2 * _REACH + 1) * image.width * math.ceil(image.height / size[1])
    band = min(image.width * image.height, _BAND + margins)
    return band * (12 if image.mode in ("L", "RGB") else 18) + 3 * size[0] * size[1]


def reduced(image: Image.Image, extent: tuple[float, float], size: tuple[int, int]) -> Pixels:
    """The picture up to `extent`, which a draft may leave a little short of its edges."""
    (width, height), scale, white = size, extent[1] / size[1], _white(image)
    if image.width * image.height <= _BAND:
        return _resized(_grey_or_rgb(image, white), size, (0, 0, *extent))
    pixels = np.empty((height, width) if _is_grey(image) else (height, width, 3), np.uint8)
    rows = max(1, int(_BAND / image.width / scale))
    for top in range(0, height, rows):
        bottom = min(top + rows, height)
        first = max(0, math.floor((top - _REACH) * scale))
        last = min(image.height, math.ceil((bottom + _REACH) * scale))
        band = _grey_or_rgb(image.crop((0, first, image.width, last)), white)
        box = 0, top * scale - first, extent[0], min(bottom * scale, last) - first
        pixels[top:bottom] = _resized(band, (width, bottom - top), box)
    return pixels


def _resized(
    image: Image.Image, size: tuple[int, int], box: tuple[float, float, float, float]
) -> Pixels:
    if size != image.size or box != (0, 0, *size):
        image = image.resize(size, box=box, reducing_gap=2)
    return np.asarray(image)


def _is_grey(image: Image.Image) -> bool:
    return image.mode in ("1", "L", "LA") or image.mode.startswith(("I", "F"))


def _white(image: Image.Image) -> int:
    """The level of white, should the picture be deep grey."""
    # Other decoders stretch fewer bits to sixteen themselves.
    if isinstance(image, TiffImagePlugin.TiffImageFile) and image.tag_v2.get(
        TiffImagePlugin.BITSPERSAMPLE
    ) == (12,):
        return 4095
    return 1 if image.mode == "F" else 65535


def _grey_or_rgb(image: Image.Image, white: int) -> Image.Image:
    """Eight bits a channel, with white behind anything transparent."""
    if image.mode.startswith(("I", "F")):
        return _eight_bits(image, white)
    mode = "L" if _is_grey(image) else "RGB"
    if image.has_transparency_data:
        layer = image.convert(mode + "A")
        image = Image.new(mode, image.size, "white")
        image.paste(layer, mask=layer)
    return image if image.mode == mode else image.convert(mode)


def _eight_bits(grey: Image.Image, white: int) -> Image.Image:
    """Scales deep grey, which `convert` would clip."""
    values = np.array(grey, np.float32)
    if "transparency" in grey.info:
        values[values == grey.info["transparency"]] = white
    values *= 255 / white
    return Image.fromarray(values.clip(0, 255, out=values).round(out=values).astype(np.uint8))
