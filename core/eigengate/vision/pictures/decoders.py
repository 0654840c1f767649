"""Chooses a file's decoder, and estimates from the header what it will cost.

OpenCV or NumPy decodes where Pillow would do so in Python or hold the GIL throughout. The figures
are measured peaks, rounded up.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageFile, JpegImagePlugin, TiffImagePlugin

from eigengate.vision.pictures import jpeg, jpeg2000, limits
from eigengate.vision.pictures.optional import HAS_OPENCV, cv2

# Bytes a pixel that a decoder needs beside Pillow's picture.
_WORKSPACE = {"WEBP": 12, "AVIF": 10}
_MAX_SCANS = 100
_MAX_SCANNED_PIXELS = 1_500_000_000
_MAX_SECONDS = 10.0
_MAX_SECONDS_WITH_GIL = 0.1


@dataclass(frozen=True)
class Decoder:
    """`load` takes `peak` bytes at most, of which `held` stay until the picture is closed.

    `is_slow` marks a file that takes far longer than a photograph of its size.
    """

    load: Callable[[], Image.Image]
    peak: int
    held: int
    is_slow: bool = False


def choose(file: Image.Image, data: bytes, full: tuple[int, int]) -> Decoder:
    """The decoder of an opened file, which a draft may have made smaller than `full`."""
    pixels, tiles = file.width * file.height, cast(ImageFile.ImageFile, file).tile
    held = pixels * (1 if file.mode in ("1", "L", "P") else 2 if "16" in file.mode else 4)
    codec = tiles[0].codec_name if tiles else ""
    if not HAS_OPENCV and codec in ("jpeg2k", "ppm", "ppm_plain", "bmp_rle"):
        return Decoder(lambda: _loaded(file), 2 * held + len(data), held, is_slow=True)
    if isinstance(file, JpegImagePlugin.JpegImageFile):
        return _jpeg(file, data, full[0] * full[1], held)
    if codec == "jpeg2k":
        return _jpeg2000(file, data, held)
    if codec in ("ppm", "ppm_plain"):
        peak = held + 2 * len(data) + 5 * pixels * len(file.getbands())
        return Decoder(lambda: _netpbm(file, data, tiles[0]), peak, held, codec == "ppm_plain")
    if codec == "bmp_rle":
        grey = file.mode != "P"
        flags = cv2.IMREAD_GRAYSCALE if grey else cv2.IMREAD_COLOR_RGB
        return Decoder(lambda: Image.fromarray(_opencv(data, flags)), 7 * pixels, 4 * pixels)
    held += pixels * _WORKSPACE.get(file.format or "", 0)
    peak = held + len(data)
    if isinstance(file, TiffImagePlugin.TiffImageFile):
        peak += _tiff_workspace(file, held, is_compressed=codec == "libtiff")
    elif file.format == "HEIF":
        peak += pixels * _heif_workspace(file)
    return Decoder(lambda: _loaded(file), peak, held)


def _loaded(file: Image.Image) -> Image.Image:
    file.load()
    return file


def _opencv(data: bytes, flags: int | None = None) -> NDArray[Any]:
    flags = cv2.IMREAD_UNCHANGED if flags is None else flags
    values = cv2.imdecode(np.frombuffer(data, np.uint8), flags)
    if values is None:
        raise ValueError("its pixels are cut off or invalid")
    return values


def _from_opencv(values: NDArray[Any], white: int) -> Image.Image:
    if values.dtype != np.uint8:
        values = cv2.convertScaleAbs(values, alpha=255 / white)
    if values.ndim == 3:
        order = cv2.COLOR_BGR2RGB if values.shape[2] == 3 else cv2.COLOR_BGRA2RGBA
        cv2.cvtColor(values, order, dst=values)
    return Image.fromarray(values)


def _jpeg(file: JpegImagePlugin.JpegImageFile, data: bytes, pixels: int, held: int) -> Decoder:
    scans = jpeg.scans(data, file)
    if scans > (most := min(_MAX_SCANS, _MAX_SCANNED_PIXELS // pixels)):
        raise limits.too_large(f"the JPEG has {scans:,} scans; the limit at its size is {most}")
    peak = held
    if scans:  # Every coefficient is kept until the last scan, however small the draft.
        shares = [across * down for _, across, down, _ in file.layer]
        peak += 2 * pixels * sum(shares) // max(shares)
    return Decoder(lambda: jpeg.loaded(file, data), peak, held, is_slow=scans > 20)


def _jpeg2000(file: Image.Image, data: bytes, held: int) -> Decoder:
    stream = jpeg2000.codestream(data)
    steps = 20_000 * stream.tiles + 2000 * stream.blocks + 300 * stream.packets
    seconds = (25 * stream.samples + 300 * len(data) + steps) / 1e9
    by_opencv = stream.is_plain and file.mode in ("L", "I;16", "RGB", "RGBA")
    if seconds > (most := _MAX_SECONDS if by_opencv else _MAX_SECONDS_WITH_GIL):
        raise limits.too_large(
            f"this JPEG 2000 would take about {seconds:.2f} s to decode; the limit for its kind "
            f"is {most:g} s. Save it as JPEG or PNG"
        )
    peak = 2 * len(data) + stream.samples * (5 if stream.bits == 8 else 6)
    peak += 10_000 * stream.tiles + 600 * stream.blocks + 8 * stream.packets
    if not by_opencv:
        return Decoder(lambda: _loaded(file), peak + held, held)
    white = (1 << stream.bits) - 1
    return Decoder(lambda: _from_opencv(_opencv(data), white), peak, held, seconds > 0.1)


def _netpbm(file: Image.Image, data: bytes, tile: ImageFile._Tile) -> Image.Image:
    """A PBM, PGM or PPM that is plain text, or whose maximum is unusual."""
    if file.mode == "1":
        return Image.fromarray(_opencv(b"P1 %d %d\n%b\n" % (*file.size, data[tile.offset :])))
    white, bands = cast(tuple[str, int], tile.args)[1], len(file.getbands())
    if tile.codec_name == "ppm_plain":
        # Told of 16 bits, OpenCV leaves the numbers unscaled.
        header = b"%b %d %d 65535\n" % (data[:2], *file.size)
        return _from_opencv(_opencv(b"%b%b\n" % (header, data[tile.offset :])), white)
    count = file.width * file.height * bands
    values = np.frombuffer(data, ">u2" if white > 255 else "u1", count, tile.offset)
    rows = values.astype(np.uint16).reshape(file.height, file.width, bands)
    return Image.fromarray(cv2.convertScaleAbs(rows, alpha=255 / white))


def _tiff_workspace(file: TiffImagePlugin.TiffImageFile, held: int, is_compressed: bool) -> int:
    """One strip or tile, which may be larger than the picture, and a copy for turning it."""
    tags, tag = file.tag_v2, ExifTags.Base
    turning = held if tags.get(tag.Orientation, 1) != 1 else 0
    if not is_compressed:
        return turning
    height = tags[tag.ImageLength]
    rows = tags.get(tag.TileLength) or min(tags.get(tag.RowsPerStrip) or height, height)
    bits = max(tags.get(tag.BitsPerSample, (1,))) * tags.get(tag.SamplesPerPixel, 1)
    if tags.get(tag.PhotometricInterpretation) == 6:  # YCbCr goes through RGBA.
        bits += 32
    return max(turning, int(tags.get(tag.TileWidth, tags[tag.ImageWidth])) * int(rows) * bits // 8)


def _heif_workspace(file: Image.Image) -> int:
    is_deep, is_full = int(file.info.get("bit_depth", 8)) > 8, file.info.get("chroma") in (422, 444)
    return 4 + is_deep + (3 + is_deep) * (bool(is_full) + (file.mode == "RGBA"))
