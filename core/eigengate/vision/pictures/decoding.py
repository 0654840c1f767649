"""A file's way to upright pixels: its header, its cost, its turn for memory, its decoder."""

import io
import math
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass

import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError

from eigengate.vision.errors import Flaw, PictureError, TransparencyError
from eigengate.vision.extractor import Pixels
from eigengate.vision.pictures import budget, decoders, headers, limits, reduction
from eigengate.vision.pictures.optional import HAS_OPENCV, cv2
from eigengate.vision.pictures.transparency import check_opaque

_UNKNOWN = (
    "the file is no picture of a known format (JPEG, PNG, GIF, WebP, TIFF, BMP, PGM, PPM, HEIC, "
    "AVIF or JPEG 2000), or its header is damaged"
)
# Cameras send up to 4K.
_FRAME_PIXELS = 4096 * 2160
# OpenCV's flip for each EXIF orientation. From 5 up, the picture is transposed first.
_FLIPS = {2: 1, 3: -1, 4: 0, 6: 1, 7: -1, 8: 0}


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
    """Decodes a picture, reduced so that no side exceeds `longest`. It may wait for memory.

    With `halving` it is reduced by a power of two, which costs a JPEG nothing. White shows through
    anything transparent. Without `flatten`, that is a TransparencyError.
    """
    with _refusals():
        file = headers.opened(data)
        if halving and longest and (side := max(file.size)) > longest:
            longest = side >> math.ceil(math.log2(side / longest))
        full, target = file.size, _within(file.size, longest)
        draft = file.draft(None, target) if target != full else None
        decoder = decoders.choose(file, data, full)
        memory = max(decoder.peak, decoder.held + reduction.memory(file, target))
        if memory > limits.MAX_MEMORY:
            raise limits.too_large(
                f"this {file.format} picture of {full[0]} × {full[1]} would take {memory >> 20:,} "
                f"MiB to decode; the limit is {limits.MAX_MEMORY >> 20} MiB"
            )
        is_frame = full[0] * full[1] <= _FRAME_PIXELS and memory <= budget.FRAME_MEMORY
        with budget.reserve(memory, is_frame and not decoder.is_slow):
            try:
                with closing(file), closing(decoder.load()) as image:
                    if not flatten:
                        check_opaque(image)
                    if not draft:
                        full = image.size  # Loading may turn a TIFF or a HEIC.
                    extent = draft[1][2:] if draft else full
                    pixels = reduction.reduced(image, extent, _within(full, longest))
                    orientation = _orientation(image)
            finally:
                # A closed WebP or AVIF still holds its decoder, which an error's frames would keep.
                vars(file).pop("_decoder", None)
            width, height = full[::-1] if orientation >= 5 else full
            return Picture(_upright(pixels, orientation), width, height)


def size(data: bytes) -> tuple[int, int]:
    """The width and height in a picture's header, which its orientation may exchange."""
    with _refusals():
        return headers.opened(data).size


def png(pixels: Pixels) -> bytes:
    out = io.BytesIO()
    Image.fromarray(pixels).save(out, "PNG", compress_level=1)
    return out.getvalue()


@contextmanager
def _refusals() -> Iterator[None]:
    try:
        yield
    except (PictureError, TransparencyError):
        raise
    except Image.DecompressionBombError:
        message = "the picture is larger than the limit of 120 megapixels"
        raise PictureError(Flaw.TOO_LARGE, message) from None
    except UnidentifiedImageError:
        raise PictureError(Flaw.UNREADABLE, _UNKNOWN) from None
    except Exception as error:  # Decoders raise all kinds of errors on damaged files.
        raise PictureError(Flaw.UNREADABLE, f"the picture is damaged: {error}") from error


def _within(size: tuple[int, int], longest: int | None) -> tuple[int, int]:
    if not longest or max(size) <= longest:
        return size
    width, height = (max(1, round(side * longest / max(size))) for side in size)
    return width, height


def _orientation(file: Image.Image) -> int:
    """The EXIF orientation that is still to be applied to a loaded file."""
    # The first two are turned by their decoders; the others hold no orientation.
    if file.format in ("TIFF", "HEIF", "PPM", "BMP", "GIF", None):
        return 1
    if file.format == "AVIF":  # Pillow shows its rotation as EXIF; XMP must not stand in for that.
        file.info.pop("xmp", None)
    try:
        orientation = file.getexif().get(ExifTags.Base.Orientation, 1)
    except Exception:  # Damaged EXIF fails in many ways, and the pixels are good all the same.
        return 1
    return int(orientation) if orientation in range(1, 9) else 1


def _upright(pixels: Pixels, orientation: int) -> Pixels:
    if not HAS_OPENCV:  # NumPy does the same, more slowly.
        pixels = pixels.swapaxes(0, 1) if orientation >= 5 else pixels
        axes = {None: (), 0: (0,), 1: (1,), -1: (0, 1)}[_FLIPS.get(orientation)]
        return np.ascontiguousarray(np.flip(pixels, axes))
    if orientation >= 5:
        pixels = np.asarray(cv2.transpose(pixels), np.uint8)
    if orientation in _FLIPS:
        spare = pixels if pixels.flags.writeable else None
        pixels = np.asarray(cv2.flip(pixels, _FLIPS[orientation], spare), np.uint8)
    return pixels
