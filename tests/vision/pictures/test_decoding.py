"""Pictures as people save them."""

import io
import re
import struct

import numpy as np
import pillow_heif
import pytest
from PIL import Image, ImageFile

from eigengate.vision.errors import Flaw, PictureError
from eigengate.vision.pictures import MAX_BYTES, decode, png

pillow_heif.register_heif_opener()
Y, X = np.mgrid[:48, :64]
RGB = np.dstack([X * 4, Y * 5, X + Y]).astype(np.uint8)
GREY = (X * 3 + Y).astype(np.uint8)
WITH_EXIF = ["JPEG", "PNG", "WEBP", "TIFF", "HEIF", "AVIF"]
# How a camera stores an upright scene under each EXIF orientation.
STORED = {
    1: RGB,
    2: RGB[:, ::-1],
    3: RGB[::-1, ::-1],
    4: RGB[::-1],
    5: RGB.swapaxes(0, 1),
    6: np.rot90(RGB),
    7: RGB[::-1, ::-1].swapaxes(0, 1),
    8: np.rot90(RGB, -1),
}


def saved(pixels, kind, mode=None, **options):
    out = io.BytesIO()
    image = Image.fromarray(pixels)
    (image.convert(mode) if mode else image).save(out, kind, **options)
    return out.getvalue()


def distance(pixels, expected):
    assert (pixels.shape, pixels.dtype) == (expected.shape, np.uint8)
    return np.abs(pixels.astype(int) - expected).mean()


def refusal(data):
    with pytest.raises(PictureError) as caught:
        decode(data)
    return caught.value.flaw


@pytest.mark.parametrize("kind", [*WITH_EXIF, "GIF", "BMP", "PPM"])
def test_a_format_is_read_whole_or_not_at_all(kind):
    data = saved(RGB, kind)
    assert distance(decode(data).pixels, RGB) < 5
    assert refusal(data[: len(data) * 3 // 4]) == Flaw.UNREADABLE


@pytest.fixture(
    params=[{}, {"progressive": True}, {"restart_marker_blocks": 1}],
    ids=["baseline", "progressive", "restarts"],
)
def jpeg(request):
    """Makes JPEG files with detail everywhere, as a photograph has."""

    def make(size, mode):
        coarse = np.random.default_rng(0).integers(
            0, 256, (size[1] // 4, size[0] // 4, 3), np.uint8
        )
        return saved(
            np.asarray(Image.fromarray(coarse).resize(size)), "JPEG", mode, **request.param
        )

    return make


@pytest.mark.parametrize(
    ("size", "mode"), [((92, 112), "L"), ((64, 64), "RGB"), ((1200, 900), "RGB")]
)
def test_a_jpeg_that_lacks_its_last_bytes_is_read(jpeg, size, mode):
    data = jpeg(size, mode)
    whole = decode(data, 320)
    for missing in (1, 2, 3, 30):
        picture = decode(data[:-missing], 320)
        assert (picture.width, picture.height) == size
        # The last row of blocks may differ, and colour is interpolated a little way into the next.
        assert np.array_equal(picture.pixels[:-18], whole.pixels[:-18])
    assert not ImageFile.LOAD_TRUNCATED_IMAGES


@pytest.mark.parametrize(("size", "mode"), [((92, 112), "L"), ((640, 480), "RGB")])
def test_a_jpeg_that_lacks_much_is_refused(jpeg, size, mode):
    data = jpeg(size, mode)
    for percent in range(30, 80, 3):
        with pytest.raises(PictureError, match="cut off") as caught:
            decode(data[: len(data) * percent // 100], 320)
        assert caught.value.flaw == Flaw.UNREADABLE


def test_a_jpeg_cut_off_at_a_marker_is_refused(jpeg):
    data = jpeg((160, 160), "RGB")
    markers = [found.start() for found in re.finditer(rb"\xff[\xc4\xd0\xda]", data)]
    for start in (one for one in markers if one < len(data) * 3 // 4):
        assert {refusal(data[: start + kept]) for kept in range(12)} == {Flaw.UNREADABLE}


def test_a_jpeg_that_lacks_its_last_bytes_is_still_turned():
    exif = Image.Exif()
    exif[0x0112] = 6
    assert distance(decode(saved(STORED[6], "JPEG", exif=exif)[:-4]).pixels, RGB) < 5


@pytest.mark.parametrize(("kind", "mode"), [("JPEG", "CMYK"), ("TIFF", "CMYK"), ("TIFF", "LAB")])
def test_other_colour_spaces_become_rgb(kind, mode):
    assert distance(decode(saved(RGB, kind, mode, progressive=True)).pixels, RGB) < 3


@pytest.mark.parametrize("orientation", STORED)
@pytest.mark.parametrize("kind", WITH_EXIF)
def test_orientation_is_applied_once(kind, orientation):
    exif = Image.Exif()
    exif[0x112] = orientation
    data = saved(STORED[orientation], kind, exif=exif.tobytes())
    for longest, expected in ((None, RGB), (32, RGB[::2, ::2])):
        picture = decode(data, longest)
        assert (picture.width, picture.height) == (64, 48)
        assert distance(picture.pixels, expected) < 6


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("damage", [b"junkjunk", b"MM\0*\xff\xff\xff\xff", b"MM\0*\0\0\0\x08\xff"])
@pytest.mark.parametrize("kind", ["JPEG", "WEBP", "HEIF", "AVIF"])
def test_damaged_exif_keeps_the_picture(kind, damage):
    exif = Image.Exif()
    exif[0x10F] = "maker"
    data = saved(RGB, kind, exif=exif.tobytes())
    start = data.index(b"MM\0*")
    assert distance(decode(data[:start] + damage + data[start + len(damage) :]).pixels, RGB) < 5


@pytest.mark.parametrize("kind", ["PNG", "TIFF", "PPM", "HEIF"])
def test_deep_grey_is_scaled(kind):
    pixels = decode(saved(GREY.astype(np.uint16) * 257, kind)).pixels
    assert distance(pixels, GREY) <= (2 if kind == "HEIF" else 0)


@pytest.mark.parametrize("white", [1023, 4095])
def test_a_pgm_is_scaled_by_its_stated_maximum(white):
    values = (GREY / 255 * white).round().astype(">u2")
    assert distance(decode(b"P5 64 48 %d\n" % white + values.tobytes()).pixels, GREY) == 0


@pytest.mark.parametrize("kind", ["PNG", "GIF", "WEBP", "TIFF", "HEIF", "AVIF"])
def test_transparency_is_white(kind):
    data = saved(np.dstack([RGB, (X < 32) * np.uint8(255)]), kind)
    assert distance(decode(data).pixels, np.where(X[..., None] < 32, RGB, 255)) < 4


@pytest.mark.parametrize("grey", [GREY, GREY.astype(np.uint16) * 257], ids=["8", "16"])
def test_a_transparent_grey_level_is_white(grey):
    pixels = decode(saved(grey, "PNG", transparency=0)).pixels
    assert distance(pixels, np.where(GREY, GREY, 255)) == 0


def test_other_files_are_refused():
    others = [saved(RGB, kind) for kind in ("PCX", "EPS", "TGA", "ICO")]
    assert {refusal(data) for data in (b"", b"text", *others)} == {Flaw.UNREADABLE}


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
def test_limits_are_checked_before_decoding():
    gif = saved(GREY, "GIF")
    huge = gif[:6] + struct.pack("<HH", 65535, 65535) + gif[10:]
    for data in (bytes(MAX_BYTES + 1), b"P5 12000 10001 255\n", huge):
        assert refusal(data) == Flaw.TOO_LARGE


def test_reducing_never_enlarges_or_empties():
    assert distance(decode(png(GREY), 1000).pixels, GREY) == 0
    assert decode(png(GREY[:1]), 8).pixels.shape == (1, 8)


def test_public_samples(shared):
    root = shared / "data" / "formats"
    files = [f for f in root.glob("*/*") if f.suffix not in ("", ".txt", ".README")]
    pixels = {file.name: decode(file.read_bytes()).pixels for file in files}
    for pattern, original in {
        "hopper_orientation_*": "hopper.png",
        "hopper.*": "hopper.png",
        "hopper_*bit*.pgm": "hopper_8bit.pgm",
        "L_10*": "L_8__128x128.heif",
        "RGB_12*": "RGB_10__128x128.heif",
    }.items():
        errors = [distance(pixels[f.name], pixels[original]) for f in root.glob(f"*/{pattern}")]
        assert max(errors) < 12, pattern
