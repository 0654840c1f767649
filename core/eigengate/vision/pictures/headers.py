"""Opens a file at little cost, whatever its header holds.

Pillow parses headers in Python, inflates their text, and paints an animation's first canvas, all
before a picture's size can be checked.
"""

import io
import math
import re
import warnings
from typing import IO, cast

from PIL import Image, TiffImagePlugin

from eigengate.vision.errors import Flaw, PictureError
from eigengate.vision.pictures import limits
from eigengate.vision.pictures.optional import HAS_HEIF

_FORMATS = ["JPEG", "PNG", "PPM", "GIF", "WEBP", "TIFF", "BMP", "AVIF", "JPEG2000"]
_FORMATS += ["HEIF"] if HAS_HEIF else []
_EXIF_ITEM = re.compile(rb"(infe\x02.{7})Exif", re.DOTALL)
_PNG_PIXELS = {b"IHDR", b"PLTE", b"tRNS", b"IDAT", b"IEND"}
_PNG_ORIENTATION = re.compile(rb"eXIf|..Xt(?:exif|Raw profile type exif|XML:com\.adobe\.xmp)\0")
# Pillow reads a part's name, length and content one by one.
_MAX_READS = 3 * limits.MAX_PARTS
_MAX_TAG_BYTES = 1 << 20


def opened(data: bytes) -> Image.Image:
    """The file with its header read, and no pixels yet."""
    if not data:
        raise PictureError(Flaw.UNREADABLE, "the file is empty")
    if len(data) > limits.MAX_BYTES:
        raise limits.too_large(f"the file has {len(data):,} bytes; the limit is 32 MiB")
    if data.startswith(b"\x89PNG"):
        data = _bare_png(data)
    elif data.startswith(b"GIF8"):
        data = _bare_gif(data)
    elif data[4:11] == b"ftypavi":
        # libavif refuses a whole file for damaged EXIF, but skips an item of unknown type.
        # AVIF keeps its orientation elsewhere.
        data = _EXIF_ITEM.sub(rb"\1skip", data, count=1)
    elif data[4:10] == b"ftyphe" and not HAS_HEIF:
        message = "reading HEIC needs the server extra, or: pip install pillow-heif"
        raise PictureError(Flaw.UNREADABLE, message)
    stream = _CountedReads(data) if len(data) > _MAX_READS else io.BytesIO(data)
    file = Image.open(stream, formats=_FORMATS)
    if max(file.size) > limits.MAX_SIDE:
        message = f"a side has {max(file.size):,} pixels; the limit is {limits.MAX_SIDE:,}"
        raise limits.too_large(message)
    if file.width * file.height > limits.MAX_PIXELS:
        raise Image.DecompressionBombError
    if file.format == "PNG" and "transparency" in file.info:
        _scale_transparent_colour(file, bits=data[24])
    return file


def _scale_transparent_colour(png: Image.Image, bits: int) -> None:
    """Pillow brings these pixels to eight bits, but not the colour that they are compared with."""
    colour = png.info["transparency"]
    if png.mode == "L" and bits in (2, 4):
        png.info["transparency"] = colour % 2**bits * 255 // (2**bits - 1)
    elif png.mode == "RGB" and bits == 16:
        png.info["transparency"] = tuple(level >> 8 for level in colour)


def _bare_png(data: bytes) -> bytes:
    """A PNG without animation, profiles or text, except the first note of its orientation."""
    kept, seen, start, position = [], set(), 0, 8
    for _ in limits.parts():
        kind = data[position + 4 : position + 8]
        if len(kind) < 4 or kind == b"IEND":
            break
        end = position + 12 + int.from_bytes(data[position : position + 4])
        if kind not in _PNG_PIXELS:
            if (note := _PNG_ORIENTATION.match(data, position + 4)) and note[0] not in seen:
                seen.add(note[0])
            else:
                kept.append(data[start:position])
                start = end
        position = end
    return b"".join([*kept, data[start:]])


def _bare_gif(data: bytes) -> bytes:
    """A GIF whose first picture has no extension before it but that of its transparent colour."""
    flags = int.from_bytes(data[10:11])
    position = start = 13 + (6 << (flags & 7) if flags & 0x80 else 0)
    control, in_extension = b"", False
    for _ in limits.parts():
        block = data[position : position + 7]
        if len(block) < 7 or (not in_extension and block[0] in b",;"):
            break
        if in_extension:
            in_extension = block[0] > 0
            position += 1 + block[0]
        elif block.startswith(b"!"):
            if block.startswith(b"!\xf9\x04"):
                control = b"!\xf9\x04%c\0\0%c\0" % (block[3] & 1, block[6])
            in_extension = True
            position += 2
        else:
            position += 1
    return data[:start] + control + data[position:]


class _CountedReads(io.BytesIO):
    _reads = 0

    def read(self, size: int | None = -1, /) -> bytes:
        self._reads += 1
        if self._reads > _MAX_READS:
            raise limits.too_many_parts()
        return super().read(size)


class _TagStream(io.RawIOBase):
    """Ends a TIFF or EXIF directory once no bytes are `left`."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream, self.left = stream, float(_MAX_TAG_BYTES)

    def seek(self, offset: int, whence: int = 0, /) -> int:
        return self._stream.seek(offset, whence)

    def read(self, size: int = -1, /) -> bytes:
        self.left -= size
        return self._stream.read(size) if self.left >= 0 else b""


def _load_tags(self: TiffImagePlugin.ImageFileDirectory_v2, fp: IO[bytes]) -> None:
    """Leaves out the tags past the limit. One tag may claim the whole file as numbers."""
    stream = _TagStream(fp)
    _load_all_tags(self, cast(IO[bytes], stream))
    for tag, (_, size) in list(self._tag_offsets.items()):
        if size > stream.left:
            del self[tag]
        else:
            stream.left -= size
    stream.left = math.inf  # Pillow reads a tag's value only when it is asked for.


# Pillow has no setting for this, and reads tags while it opens a JPEG, a TIFF or an AVIF.
_load_all_tags = TiffImagePlugin.ImageFileDirectory_v2.load
TiffImagePlugin.ImageFileDirectory_v2.load = _load_tags  # type: ignore[method-assign]
# Pillow only warns up to twice its limit, and `opened` refuses those pictures.
Image.MAX_IMAGE_PIXELS = limits.MAX_PIXELS
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)
