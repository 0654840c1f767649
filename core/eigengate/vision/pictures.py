"""Bytes to upright pixels, and pixels to PNG."""

import io
import re
import warnings
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import (
    ExifTags,
    Image,
    ImageChops,
    JpegImagePlugin,
    TiffImagePlugin,
    UnidentifiedImageError,
)
from pillow_heif import register_heif_opener

from eigengate.vision.errors import Flaw, PictureError

Pixels = NDArray[np.uint8]
"""Height × width for grey, height × width × 3 for RGB."""

MAX_BYTES = 32 << 20
MAX_PIXELS = 120_000_000
_FORMATS = ("JPEG", "PNG", "PPM", "GIF", "WEBP", "TIFF", "BMP", "AVIF", "HEIF", "JPEG2000")
_UNKNOWN = (
    "the file is no picture of a known format (JPEG, PNG, GIF, WebP, TIFF, BMP, PGM, PPM, HEIC, "
    "AVIF or JPEG 2000), or its header is damaged"
)
_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_EXIF_ITEM = re.compile(rb"(infe\x02.{7})Exif", re.DOTALL)
_JPEG_END = b"\xff\xd9"
_JPEG_SEGMENT = re.compile(rb"\xff[^\x00\xff\xd0-\xd7]")
_JPEG_MOST_SEGMENTS = 1000
# Arbitrary scan data, with every restart marker in case the decoder is waiting for one.
_JPEG_FILLER = b"".join(bytes([*range(n, 255, 3), 0xFF, 0xD0 + n]) for n in range(8))

register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)
# Pillow checks this inside `open` too, where a GIF's header alone can make it allocate. It only
# warns up to twice the limit, and `decode` refuses those pictures.
Image.MAX_IMAGE_PIXELS = MAX_PIXELS
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


@dataclass(frozen=True)
class Picture:
    """Upright pixels, which may be fewer than the file's `width` × `height`."""

    pixels: Pixels
    width: int
    height: int


def decode(data: bytes, longest: int | None = None) -> Picture:
    """Decodes a picture, reduced so that no side exceeds `longest`."""
    if not data:
        raise PictureError(Flaw.UNREADABLE, "the file is empty")
    if len(data) > MAX_BYTES:
        raise PictureError(Flaw.TOO_LARGE, f"the file has {len(data):,} bytes; the limit is 32 MiB")
    if data[4:11] == b"ftypavi":
        # libavif refuses a whole file for damaged EXIF, but skips an item of unknown type.
        # AVIF keeps its orientation elsewhere.
        data = _EXIF_ITEM.sub(rb"\1skip", data, count=1)
    try:
        image = Image.open(io.BytesIO(data), formats=_FORMATS)
        if image.width * image.height > MAX_PIXELS:
            raise Image.DecompressionBombError
        try:
            return _read(image, longest)
        except OSError as error:
            if not (isinstance(image, JpegImagePlugin.JpegImageFile) and "truncated" in str(error)):
                raise
            return _read(_open_jpeg(_ended(data, image)), longest)
    except PictureError:
        raise
    except Image.DecompressionBombError:
        message = "the picture is larger than the limit of 120 megapixels"
        raise PictureError(Flaw.TOO_LARGE, message) from None
    except UnidentifiedImageError:
        raise PictureError(Flaw.UNREADABLE, _UNKNOWN) from None
    except Exception as error:  # Decoders raise all kinds of errors on damaged files.
        raise PictureError(Flaw.UNREADABLE, f"the picture is damaged: {error}") from error


def png(pixels: Pixels) -> bytes:
    out = io.BytesIO()
    Image.fromarray(pixels).save(out, "PNG", compress_level=1)
    return out.getvalue()


def _open_jpeg(data: bytes) -> Image.Image:
    return Image.open(io.BytesIO(data), formats=["JPEG"])


def _ended(data: bytes, header: JpegImagePlugin.JpegImageFile) -> bytes:
    """A JPEG that was cut off, with an end marker, provided that it lacks little.

    Given that marker, libjpeg fills in what is missing however much it is. Pillow's own switch
    for this, LOAD_TRUNCATED_IMAGES, would apply to every format and thread.
    """
    data, unsent = _whole_segments(data, luma=header.layer[0][0])
    if not unsent:
        # The first row that depends on what follows the cut is where the data ran out.
        ended, filled = (_luma(data + filler + _JPEG_END) for filler in (b"", _JPEG_FILLER))
        changed = ImageChops.difference(ended, filled).getbbox()
        lost = ended.height - changed[1] if changed else 0
        block = 8 * max(vertical for _, _, vertical, _ in header.layer)
        # Lost rows are grey, but in a progressive file they lack only their finest detail.
        share = 1 / 3 if header.info.get("progressive") else 1 / 50
        if lost < 2 * block or lost <= share * ended.height:
            return data + _JPEG_END
    message = "the JPEG file is cut off, and too much of the picture is missing; copy it again"
    raise PictureError(Flaw.UNREADABLE, message)


def _whole_segments(data: bytes, luma: int) -> tuple[bytes, set[int]]:
    """A JPEG without any partial header at its end, and the luma coefficients that await a scan."""
    unsent, position = set(range(64)), 2
    for _ in range(_JPEG_MOST_SEGMENTS):
        if not (marker := _JPEG_SEGMENT.search(data, position)):
            break
        start = marker.end()
        position = start + max(2, int.from_bytes(data[start : start + 2]))
        if position > len(data):
            return data[: marker.start()], unsent
        # A scan names its components, its first and last coefficient, and the bits that it omits.
        if marker[0] == b"\xff\xda" and luma in data[start + 3 : position - 3 : 2]:
            first, last, bits = data[position - 3 : position]
            if not bits & 0x0F:
                unsent -= set(range(first, last + 1))
    return data.rstrip(b"\xff"), unsent


def _luma(jpeg: bytes) -> Image.Image:
    image = _open_jpeg(jpeg)
    image.draft("L", None)
    return image if image.mode == "L" else image.convert("L")


def _read(file: Image.Image, longest: int | None) -> Picture:
    full = file.size
    draft = file.draft(None, _within(full, longest)) if longest and max(full) > longest else None
    file.load()
    if not draft:
        full = file.size  # Loading may turn a TIFF or a HEIC.
    image = _grey_or_rgb(file)
    if longest and max(full) > longest:
        box = draft[1] if draft else None
        image = image.resize(_within(full, longest), box=box, reducing_gap=2)
    # Turning comes last, when the pixels are fewest.
    orientation = _orientation(file)
    if orientation in _TURNS:
        image = image.transpose(_TURNS[orientation])
    width, height = full[::-1] if orientation >= 5 else full
    return Picture(np.asarray(image), width, height)


def _within(size: tuple[int, int], longest: int) -> tuple[int, int]:
    width, height = (max(1, round(side * longest / max(size))) for side in size)
    return width, height


def _orientation(file: Image.Image) -> int:
    """The EXIF orientation that is still to be applied to a loaded file."""
    # The first two are turned by their decoders; the others hold no orientation.
    if file.format in ("TIFF", "HEIF", "PPM", "BMP", "GIF"):
        return 1
    if file.format == "AVIF":  # Pillow shows its rotation as EXIF; XMP must not stand in for that.
        file.info.pop("xmp", None)
    try:
        orientation = file.getexif().get(ExifTags.Base.Orientation, 1)
    except Exception:  # Damaged EXIF fails in many ways, and the pixels are good all the same.
        return 1
    return int(orientation) if orientation in _TURNS else 1


def _grey_or_rgb(image: Image.Image) -> Image.Image:
    """Eight bits a channel, with white behind anything transparent."""
    if image.mode.startswith(("I", "F")):
        return _eight_bits(image)
    mode = "L" if image.mode in ("1", "L", "LA") else "RGB"
    if image.has_transparency_data:
        layer = image.convert(mode + "A")
        image = Image.new(mode, image.size, "white")
        image.paste(layer, mask=layer)
    return image if image.mode == mode else image.convert(mode)


def _eight_bits(grey: Image.Image) -> Image.Image:
    """Scales deep grey, which `convert` would clip."""
    white = 1 if grey.mode == "F" else 65535
    # Other decoders stretch fewer bits to sixteen themselves.
    if isinstance(grey, TiffImagePlugin.TiffImageFile) and grey.tag_v2.get(
        TiffImagePlugin.BITSPERSAMPLE
    ) == (12,):
        white = 4095
    values = np.array(grey, np.float32)
    if "transparency" in grey.info:
        values[values == grey.info["transparency"]] = white
    values *= 255 / white
    return Image.fromarray(values.clip(0, 255, out=values).round(out=values).astype(np.uint8))
