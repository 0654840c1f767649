"""A JPEG's scans, and the mending of one that lacks its end."""

import io
import re
from collections.abc import Iterator

from PIL import Image, ImageChops, JpegImagePlugin

from eigengate.vision.errors import Flaw, PictureError
from eigengate.vision.pictures import limits

_SCAN, _END = b"\xff\xda", b"\xff\xd9"
# The markers that are left out have no segment.
_MARKER = re.compile(rb"\xff[^\x00\x01\xff\xd0-\xd8]")
# A search holds the GIL, so it covers this many bytes at a time.
_WINDOW = 1 << 18
# Arbitrary scan data, with every restart marker in case the decoder is waiting for one.
_FILLER = b"".join(bytes([*range(n, 255, 3), 0xFF, 0xD0 + n]) for n in range(8))


def scans(data: bytes, header: JpegImagePlugin.JpegImageFile) -> int:
    """How many scans the decoder must gather, or 0 if one scan gives the pixels row by row."""
    starts = (start for marker, start, _ in _segments(data) if marker == _SCAN)
    first = next(starts, 0)
    if not header.info.get("progressive") and data[first + 4] == len(header.layer):
        return 0
    return 1 + sum(1 for _ in starts)


def loaded(file: JpegImagePlugin.JpegImageFile, data: bytes) -> Image.Image:
    """The file's pixels, at the size of its draft."""
    # Fed in blocks, libjpeg would start over on a run of padding for each one.
    file.decodermaxblock = len(data)
    try:
        file.load()
    except OSError as error:
        if "truncated" not in str(error):
            raise
    else:
        return file
    file.close()
    return _drafted(_ended(data, file), None, _scale(file))


def _scale(file: JpegImagePlugin.JpegImageFile) -> int:
    """How many times smaller the file's draft is."""
    return int(file.decoderconfig[0]) if file.decoderconfig else 1


def _drafted(data: bytes, mode: str | None, scale: int) -> Image.Image:
    image = Image.open(io.BytesIO(data), formats=["JPEG"])
    image.draft(mode, (image.width // scale, image.height // scale))
    image.decodermaxblock = len(data)
    image.load()
    return image


def _segments(data: bytes) -> Iterator[tuple[bytes, int, int]]:
    """Each segment's marker, start and end, up to the end of the first picture."""
    position = 2
    for _ in limits.parts():
        if marker := _MARKER.search(data, position, position + _WINDOW + 1):
            if marker[0] == _END:
                return
            length = int.from_bytes(data[marker.end() : marker.end() + 2])
            position = marker.end() + max(2, length)
            yield marker[0], marker.start(), position
        elif (position := position + _WINDOW) >= len(data):
            return


def _ended(data: bytes, header: JpegImagePlugin.JpegImageFile) -> bytes:
    """A JPEG that was cut off, with an end marker, provided that it lacks little.

    Given that marker, libjpeg fills in what is missing however much it is. Pillow's own switch
    for this, LOAD_TRUNCATED_IMAGES, would apply to every format and thread.
    """
    data, unsent = _whole_segments(data, luma=header.layer[0][0])
    if not unsent:
        # The first row that depends on what follows the cut is where the data ran out.
        ended, filled = (_luma(data + filler + _END, header) for filler in (b"", _FILLER))
        changed = ImageChops.difference(ended, filled).getbbox()
        lost = ended.height - changed[1] if changed else 0
        block = 8 * max(vertical for _, _, vertical, _ in header.layer) / _scale(header)
        # Lost rows are grey, but in a progressive file they lack only their finest detail.
        share = 1 / 3 if header.info.get("progressive") else 1 / 50
        if lost < 2 * block or lost <= share * ended.height:
            return data + _END
    message = "the JPEG file is cut off, and too much of the picture is missing; copy it again"
    raise PictureError(Flaw.UNREADABLE, message)


def _whole_segments(data: bytes, luma: int) -> tuple[bytes, set[int]]:
    """A JPEG without any partial header at its end, and the luma coefficients that await a scan."""
    unsent = set(range(64))
    for marker, start, end in _segments(data):
        if end > len(data):
            return data[:start], unsent
        # A scan names its components, its first and last coefficient, and the bits that it omits.
        if marker == _SCAN and luma in data[start + 5 : end - 3 : 2]:
            first, last, bits = data[end - 3 : end]
            if not bits & 0x0F:
                unsent -= set(range(first, last + 1))
    return data.rstrip(b"\xff"), unsent


def _luma(jpeg: bytes, model: JpegImagePlugin.JpegImageFile) -> Image.Image:
    image = _drafted(jpeg, "L", _scale(model))
    return image if image.mode == "L" else image.convert("L")
