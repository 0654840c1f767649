"""Refuses a transparent picture, for callers that must not put white behind it."""

import numpy as np
from PIL import Image

from eigengate.vision.errors import TransparencyError

_BAND = 1 << 20


def check_opaque(image: Image.Image) -> None:
    """Looks at a loaded picture a band at a time, to save memory."""
    if not image.has_transparency_data:
        return
    rows = max(1, _BAND // image.width)
    for top in range(0, image.height, rows):
        if not _is_opaque(image.crop((0, top, image.width, min(top + rows, image.height)))):
            raise TransparencyError("the picture has transparent pixels, which would be lost")


def _is_opaque(band: Image.Image) -> bool:
    if band.mode.startswith("I"):  # Deep grey, whose levels `convert` would clip.
        return not (np.asarray(band) == band.info["transparency"]).any()
    return band.convert("RGBA").getchannel("A").getextrema()[0] == 255
