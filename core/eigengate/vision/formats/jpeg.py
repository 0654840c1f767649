"""Telling a camera's JPEG from others, and mending one that lacks its end."""

import io
import re

from PIL import Image, ImageChops
from PIL.JpegImagePlugin import JpegImageFile

from eigengate.vision.errors import Flaw, PictureError

_END = b"\xff\xd9"
# Arbitrary scan data, with every restart marker in case the decoder is waiting for one.
_FILLER = b"".join(bytes([*range(n, 255, 3), 0xFF, 0xD0 + n]) for n in range(8))


class _ShortHeader(io.BytesIO):
    """Ends early, unless a header is as short and in as few pieces as a camera's."""

    reads: float = 1000

    def read(self, size: int | None = -1, /) -> bytes:
        self.reads -= 1 + (size or 0) // 512
        return super().read(size) if self.reads > 0 else b""


def ordinary(data: bytes) -> JpegImageFile | None:
    """The opened file if it is one scan, whose cost is in proportion to its size."""
    stream = _ShortHeader(data)
    try:
        file = JpegImageFile(stream)
    except Exception:  # A worker will say what is wrong with it.
        return None
    stream.reads, colours = float("inf"), len(file.layer)
    # The header ends with that of the first scan, which says how many colours it holds.
    is_whole = data.startswith(b"\xff\xda\0%c" % (6 + 2 * colours), stream.tell() - 8 - 2 * colours)
    return file if is_whole and not file.info.get("progressive") else None


def loaded(file: JpegImageFile, data: bytes) -> Image.Image:
    """The file's pixels, at the size of its draft."""
    # Fed in blocks, libjpeg would start over on a run of padding for each one.
    file.decodermaxblock = len(data)
    try:
        file.load()
    except OSError as error:
        if "truncated" not in str(error):
            raise
        return _mended(data.rstrip(b"\xff"), file)
    return file


def _mended(data: bytes, header: JpegImageFile) -> Image.Image:
    """A JPEG that was cut off, provided that it lacks little.

    Given an end marker, libjpeg fills in what is missing however much it is.
    """
    is_progressive, scale = header.info.get("progressive"), (*header.decoderconfig, 1)[0]

    def decoded(ending: bytes) -> Image.Image:
        image = JpegImageFile(io.BytesIO(data + ending))
        image.draft(None, (image.width // scale, image.height // scale))
        image.decodermaxblock = len(data + ending)
        image.load()
        return image

    # The scan that gives the last bit of the finest brightness.
    last_scan = rb"\xff\xda\0\x08\x01\x%02x..\x3f[\0\x10]" % header.layer[0][0]
    if not is_progressive or re.search(last_scan, data, re.DOTALL):
        # The first row that depends on what follows the cut is where the data ran out.
        ended = decoded(_END)
        changed = ImageChops.difference(ended, decoded(_FILLER + _END)).getbbox()
        lost = ended.height - changed[1] - 1 if changed else 0
        block = 8 * max(vertical for _, _, vertical, _ in header.layer) / scale
        # Lost rows are grey, but in a progressive file they lack only their finest detail.
        if lost < 2 * block or lost <= ended.height / (3 if is_progressive else 50):
            return ended
    message = "the JPEG file is cut off, and too much of the picture is missing; copy it again"
    raise PictureError(Flaw.UNREADABLE, message)
