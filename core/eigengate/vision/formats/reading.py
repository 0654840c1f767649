"""An opened file's way to an upright image of eight bits a channel."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from PIL import ExifTags, Image, JpegImagePlugin, UnidentifiedImageError

from eigengate.vision.errors import Flaw, PictureError, TransparencyError
from eigengate.vision.formats import jpeg, limits, reduction

_UNKNOWN = (
    "the file is no picture of a known format (JPEG, PNG, GIF, WebP, TIFF, BMP, PGM, PPM, HEIC, "
    "AVIF or JPEG 2000), or its header is damaged"
)
# The `Image.Transpose` for each EXIF orientation.
_TURNS = {2: 0, 3: 3, 4: 1, 5: 5, 6: 4, 7: 6, 8: 2}

Size = tuple[int, int]


class Wanted(NamedTuple):
    """As the arguments of `pictures.decode`."""

    longest: int | None
    halving: bool
    flatten: bool

    def within(self, size: Size) -> Size:
        side = max(size)
        if not self.longest or side <= self.longest:
            return size
        longest = (
            side >> math.ceil(math.log2(side / self.longest)) if self.halving else self.longest
        )
        width, height = (max(1, round(one * longest / side)) for one in size)
        return width, height


def check_size(size: Size) -> None:
    if max(size) > limits.MAX_SIDE:
        raise limits.too_large(f"a side has {max(size):,} pixels; the limit is {limits.MAX_SIDE:,}")
    if math.prod(size) > limits.MAX_PIXELS:
        raise Image.DecompressionBombError


def read(file: Image.Image, data: bytes, wanted: Wanted) -> tuple[Image.Image, Size]:
    """The image, and the upright size of the file's picture."""
    full, image = file.size, file
    draft = file.draft(None, wanted.within(full)) if wanted.within(full) != full else None
    if isinstance(file, JpegImagePlugin.JpegImageFile):
        image = jpeg.loaded(file, data)
    image.load()
    if not draft:
        full = image.size  # Loading may turn a TIFF or a HEIC.
    if not (wanted.flatten or reduction.is_opaque(image)):
        raise TransparencyError("the picture has transparent pixels, which would be lost")
    reduced = reduction.reduced(image, draft[1][2:] if draft else full, wanted.within(full))
    if (orientation := _orientation(image)) not in _TURNS:
        return reduced, full
    turned = reduced.transpose(Image.Transpose(_TURNS[orientation]))
    return turned, full[::-1] if orientation >= 5 else full


@contextmanager
def refusals() -> Iterator[None]:
    try:
        yield
    except (PictureError, TransparencyError, MemoryError):
        raise
    except Image.DecompressionBombError:
        raise limits.too_large("the picture is larger than the limit of 120 megapixels") from None
    except UnidentifiedImageError:
        raise PictureError(Flaw.UNREADABLE, _UNKNOWN) from None
    except Exception as error:  # Decoders raise all kinds of errors on damaged files.
        raise PictureError(Flaw.UNREADABLE, f"the picture is damaged: {error}") from error


def _orientation(file: Image.Image) -> int:
    """The EXIF orientation that is still to be applied to a loaded file."""
    if file.format in ("TIFF", "HEIF"):  # Their decoders turn them.
        return 1
    if file.format == "AVIF":  # Pillow shows its rotation as EXIF; XMP must not stand in for that.
        file.info.pop("xmp", None)
    try:
        return int(file.getexif().get(ExifTags.Base.Orientation, 1))
    except Exception:  # Damaged EXIF fails in many ways, and the pixels are good all the same.
        return 1
