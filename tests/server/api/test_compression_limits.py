import io
import struct
import zlib

import numpy as np
import pytest
from PIL import Image, PngImagePlugin

from eigengate.client import EigengateError


def test_compress_refuses_a_picture_by_its_header(client):
    # Decoding would find that the pixels are missing.
    with pytest.raises(EigengateError, match="16,777,216") as caught:
        client.compress(b"P5 5000 5000 255\n", rank=1)
    assert caught.value.reason == "PICTURE_TOO_LARGE"


def dotted(mode, ground, dot):
    image = Image.new(mode, (9, 8), ground)
    image.putpixel((8, 7), dot)
    return image


def saved(image, kind="PNG", **options):
    image.save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def keyed_png(bits, colour_type, pixel, key):
    """One pixel of a transparent colour, at a depth that Pillow does not write."""
    file = io.BytesIO()
    file.write(b"\x89PNG\r\n\x1a\n")
    header = struct.pack(">2I2B3x", 1, 1, bits, colour_type)
    chunks = {b"IHDR": header, b"tRNS": key, b"IDAT": zlib.compress(b"\0" + pixel), b"IEND": b""}
    for name, content in chunks.items():
        PngImagePlugin.putchunk(file, name, content)
    return file.getvalue()


@pytest.mark.parametrize(
    "picture",
    [
        dotted("RGBA", "red", (0, 0, 0, 254)),
        dotted("LA", (9, 255), (9, 0)),
        np.zeros((8, 8, 4), np.uint8),
        *(saved(dotted("RGBA", "red", (0, 0, 0, 0)), x) for x in ("WEBP", "TIFF", "GIF", "AVIF")),
        saved(dotted("RGB", "red", (1, 2, 3)), transparency=(1, 2, 3)),
        saved(dotted("L", 9, 7), transparency=7),
        saved(dotted("I;16", 900, 700), transparency=700),
        keyed_png(4, 0, b"\x70", b"\0\7"),
        keyed_png(16, 2, b"\1\2\3\4\5\6", b"\1\2\3\4\5\6"),
    ],
    ids=lambda picture: type(picture).__name__,
)
def test_compress_refuses_one_transparent_pixel(client, picture):
    with pytest.raises(EigengateError, match="transparent") as caught:
        client.compress(picture, rank=1)
    assert caught.value.reason == "TRANSPARENT_PICTURE"


def test_compress_takes_transparency_that_no_pixel_uses(client):
    for picture in (
        dotted("RGBA", "red", (0, 0, 0, 255)),
        saved(dotted("L", 9, 7), transparency=8),
        saved(dotted("I;16", 900, 700), transparency=255),
    ):
        assert client.compress(picture, rank=1).width == 9
