"""A decoded picture to 8-bit grey or RGB of a given size, a band at a time to save memory."""

import math

from PIL import ExifTags, Image, ImageMath

_BAND = 1 << 22
# Bicubic resampling reads this many of the result's rows beyond either end of a band.
_REACH = 2


def reduced(image: Image.Image, extent: tuple[float, float], size: tuple[int, int]) -> Image.Image:
    """The picture up to `extent`, which a draft may leave a little short of its edges."""
    (width, height), scale, white = size, extent[1] / size[1], _white(image)
    if image.size == size and image.mode in ("L", "RGB") and not image.has_transparency_data:
        return image
    result = Image.new("L" if _is_grey(image) else "RGB", size)
    rows = max(1, int(_BAND / image.width / scale))
    for top in range(0, height, rows):
        bottom = min(top + rows, height)
        first = max(0, math.floor((top - _REACH) * scale))
        last = min(image.height, math.ceil((bottom + _REACH) * scale))
        band = _grey_or_rgb(image.crop((0, first, image.width, last)), white)
        box = 0, top * scale - first, extent[0], min(bottom * scale, last) - first
        result.paste(band.resize((width, bottom - top), box=box, reducing_gap=2), (0, top))
    return result


def is_opaque(image: Image.Image) -> bool:
    rows = max(1, _BAND // image.width)
    boxes = ((0, y, image.width, min(y + rows, image.height)) for y in range(0, image.height, rows))
    return not image.has_transparency_data or all(
        _alpha(image.crop(box)).getextrema()[0] == 255 for box in boxes
    )


def _is_deep(image: Image.Image) -> bool:
    return image.mode.startswith(("I", "F"))


def _is_grey(image: Image.Image) -> bool:
    return image.mode in ("1", "L", "LA") or _is_deep(image)


def _white(image: Image.Image) -> int:
    """The level of white, should the picture be deep grey."""
    # Other decoders stretch fewer bits to sixteen themselves.
    if getattr(image, "tag_v2", {}).get(ExifTags.Base.BitsPerSample) == (12,):
        return 4095
    if image.format == "PPM" and "white" in image.info:
        return int(image.info["white"])
    return 1 if image.mode == "F" else 65535


def _alpha(image: Image.Image) -> Image.Image:
    if not _is_deep(image):
        return image.convert("RGBA").getchannel("A")
    clear, levels = image.info["transparency"], image.convert("I")
    alpha: Image.Image = ImageMath.lambda_eval(lambda x: (x["of"] != clear) * 255, of=levels)
    return alpha.convert("L")


def _grey_or_rgb(image: Image.Image, white: int) -> Image.Image:
    """Eight bits a channel, with white behind anything transparent."""
    alpha = _alpha(image) if image.has_transparency_data else None
    if _is_deep(image):  # `convert` alone would clip it.
        levels = image if image.mode == "F" else image.convert("I").convert("F")
        image = levels.point(lambda level: level * (255 / white) + 0.5)
    image.info.pop("transparency", None)
    image = image.convert("L" if _is_grey(image) else "RGB")
    return (
        Image.composite(image, Image.new(image.mode, image.size, "white"), alpha)
        if alpha
        else image
    )
