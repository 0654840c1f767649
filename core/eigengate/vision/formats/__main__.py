"""A process that decodes one file after another, each under limits on memory and time.

It reads (data, `Wanted`, most pixels), and writes (flaw, message) for a refusal, where transparency
has no flaw. Otherwise it writes the picture's size, and unless that is over the most pixels, its
mode, reduced size and bytes.
"""

import ctypes
import errno
import io
import marshal
import math
import re
import sys
import warnings
from contextlib import suppress
from typing import Any, cast

from PIL import AvifImagePlugin, Image, PngImagePlugin

from eigengate.vision.errors import Flaw, PictureError, TransparencyError
from eigengate.vision.formats import limits, reading

_FORMATS = ["JPEG", "PNG", "PPM", "GIF", "WEBP", "TIFF", "BMP", "AVIF", "JPEG2000"]
# For Python, the libraries and the stacks of their threads.
_OWN_MEMORY = 96 << 20


def _confine(pixels: int, size: int) -> None:
    """Zero `pixels` are a file not yet opened. WebP reserves its whole canvas then."""
    memory = limits.allowance(pixels or limits.FRAME_PIXELS, size)[0]
    seconds = limits.allowance(pixels, size)[1]
    if sys.platform != "win32":
        import resource
        import signal

        signal.setitimer(signal.ITIMER_PROF, seconds)  # Which ends the process.
        with suppress(ValueError):  # macOS takes no such limit, and a lower one may be in force.
            hard = resource.getrlimit(resource.RLIMIT_DATA)[1]
            resource.setrlimit(resource.RLIMIT_DATA, (_OWN_MEMORY + size + memory, hard))


def _ran_out_of_memory() -> bool:
    """Since it was last asked. Decoders report a failed allocation as damaged data."""
    if sys.platform != "linux":
        return False
    where = ctypes.CDLL(None).__errno_location
    where.restype = ctypes.POINTER(ctypes.c_int)
    last, where()[0] = where()[0], 0
    return bool(last == errno.ENOMEM)


def _opened(data: bytes) -> Image.Image:
    if data[4:11] == b"ftypavi":
        # libavif refuses a whole file for damaged EXIF, but skips an item of unknown type.
        # AVIF keeps its orientation elsewhere.
        data = re.sub(rb"(?s)(infe\x02.{7})Exif", rb"\1skip", data, count=1)
    elif data[4:10] == b"ftyphe" and "HEIF" not in _FORMATS:
        message = "reading HEIC needs the server extra, or: pip install pillow-heif"
        raise PictureError(Flaw.UNREADABLE, message)
    file = Image.open(io.BytesIO(data), formats=_FORMATS)
    if file.format == "PNG" and (colour := file.info.get("transparency")) is not None:
        # Pillow brings these pixels to eight bits, but not the colour that they are compared with.
        if file.mode == "L" and (bits := data[24]) in (2, 4):
            file.info["transparency"] = colour % 2**bits * 255 // (2**bits - 1)
        elif file.mode == "RGB" and data[24] == 16:
            file.info["transparency"] = tuple(level >> 8 for level in colour)
    elif file.format == "PPM" and file.mode == "I" and (tile := file.tile[0]).codec_name == "ppm":
        # Pillow would stretch these levels to sixteen bits one by one, in Python.
        file.info["white"] = cast(tuple[str, int], tile.args)[1]
        file.tile = [tile._replace(codec_name="raw", args="I;16B")]
    elif file.info.get("progressive"):
        # Each scan passes over the whole picture, and may take only a few bytes of the file.
        scans = len(re.findall(rb"\xff\xda\0[\x08\x0a\x0c\x0e][\x01-\x04]", data))
        if scans * math.prod(file.size) > 2e9:
            raise limits.too_large(f"the JPEG has {scans:,} scans, too many for its size")
    return file


def _answer(data: bytes, wanted: tuple[Any, ...], most_pixels: int) -> tuple[Any, ...]:
    _confine(0, len(data))
    _ran_out_of_memory()
    try:
        with reading.refusals():
            file = _opened(data)
            reading.check_size(file.size)
            if (pixels := math.prod(file.size)) > most_pixels:
                return (file.size,)
            _confine(pixels, len(data))
            image, full = reading.read(file, data, reading.Wanted(*wanted))
            del file
            return full, image.mode, image.size, image.tobytes()
    except (MemoryError, PictureError) as error:
        if isinstance(error, MemoryError) or _ran_out_of_memory():
            return Flaw.TOO_LARGE.value, "decoding this picture takes more memory than the limit"
        return error.flaw.value, str(error)
    except TransparencyError as error:
        return "", str(error)


if __name__ == "__main__":
    # Its wheels are GPL, so the factor extra does without it.
    with suppress(ImportError):
        from pillow_heif import register_heif_opener

        register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)
        _FORMATS.append("HEIF")
    warnings.simplefilter("ignore")
    Image.MAX_IMAGE_PIXELS, AvifImagePlugin.DEFAULT_MAX_THREADS = limits.MAX_PIXELS, 2
    PngImagePlugin.MAX_TEXT_CHUNK = PngImagePlugin.MAX_TEXT_MEMORY = limits.MAX_BYTES
    with suppress(EOFError, BrokenPipeError):
        while True:
            marshal.dump(_answer(*marshal.load(sys.stdin.buffer)), sys.stdout.buffer)
            sys.stdout.buffer.flush()
            _confine(0, limits.MAX_BYTES)
