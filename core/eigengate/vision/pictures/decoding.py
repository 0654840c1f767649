"""A camera's JPEG is decoded in this process, and any other file by a worker."""

import io
import math
import threading
from dataclasses import dataclass

import numpy as np
from PIL import Image

from eigengate.vision.errors import Flaw, PictureError
from eigengate.vision.extractor import Pixels
from eigengate.vision.formats import jpeg, limits, reading
from eigengate.vision.pictures import workers

# Cameras send up to 4K. Larger pictures take turns, and a frame never waits for them.
_LARGE = threading.Lock()


@dataclass(frozen=True)
class Picture:
    """Upright pixels, which may be fewer than the file's `width` × `height`."""

    pixels: Pixels
    width: int
    height: int

    @staticmethod
    def of(pixels: Pixels) -> "Picture":
        return Picture(pixels, pixels.shape[1], pixels.shape[0])


def decode(
    data: bytes, longest: int | None = None, *, halving: bool = False, flatten: bool = True
) -> Picture:
    """Decodes a picture, reduced so that no side exceeds `longest`.

    With `halving` it is reduced by a power of two, which costs a JPEG nothing. White shows through
    anything transparent. Without `flatten`, that is a TransparencyError.
    """
    wanted, file = reading.Wanted(longest, halving, flatten), jpeg.ordinary(_checked(data))
    if file and math.prod(wanted.within(file.size)) <= limits.FRAME_PIXELS:
        with reading.refusals():
            reading.check_size(file.size)
            image, full = reading.read(file, data, wanted)
        return Picture(np.asarray(image), *full)
    if len(answer := workers.ask(data, tuple(wanted), limits.FRAME_PIXELS)) == 1:
        with _LARGE:
            answer = workers.ask(data, tuple(wanted), limits.MAX_PIXELS)
    full, mode, (width, height), content = answer
    shape = (height, width) if mode == "L" else (height, width, 3)
    return Picture(np.frombuffer(content, np.uint8).reshape(shape), *full)


def size(data: bytes) -> tuple[int, int]:
    """The width and height in a picture's header, which its orientation may exchange."""
    file = jpeg.ordinary(_checked(data))
    return file.size if file else tuple(workers.ask(data, (), 0)[0])


def png(pixels: Pixels) -> bytes:
    out = io.BytesIO()
    Image.fromarray(pixels).save(out, "PNG", compress_level=1)
    return out.getvalue()


def _checked(data: bytes) -> bytes:
    if not data:
        raise PictureError(Flaw.UNREADABLE, "the file is empty")
    if len(data) > limits.MAX_BYTES:
        raise limits.too_large(f"the file has {len(data):,} bytes; the limit is 32 MiB")
    return data
