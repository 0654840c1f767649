"""Files that are small to send and costly to decode."""

import io
import resource
import struct
import sys
import time
import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from subprocess import PIPE, Popen

import numpy as np
import pytest
from PIL import ExifTags, Image, PngImagePlugin, TiffImagePlugin

from eigengate.vision.errors import Flaw, PictureError
from eigengate.vision.formats import jpeg, limits, reading, reduction
from eigengate.vision.pictures import decode, decoding, workers

Y, X = np.mgrid[:48, :64]
RGB = np.dstack([X * 4, Y * 5, X + Y]).astype(np.uint8)
SMALL = Image.fromarray(RGB)


def saved(image, kind, **options):
    out = io.BytesIO()
    image.save(out, kind, **options)
    return out.getvalue()


def patched(data, marker, offset, layout, *values):
    data = bytearray(data)
    struct.pack_into(layout, data, data.index(marker) + offset, *values)
    return bytes(data)


def chunk(kind, body):
    return len(body).to_bytes(4) + kind + body + zlib.crc32(kind + body).to_bytes(4)


def tiff(*tags):
    entries = b"".join(struct.pack("<HHII", *tag) for tag in tags)
    return b"II*\0\x08\0\0\0" + struct.pack("<H", len(tags)) + entries + bytes(4)


def progressive(width, height, more_scans=0, **options):
    data = saved(SMALL, "JPEG", progressive=True, **options)
    data = data[:-2] + data[data.rindex(b"\xff\xda") : -2] * more_scans + data[-2:]
    return patched(data, b"\xff\xc2", 5, ">HH", height, width)


def j2k(side, tile, **options):
    data = saved(SMALL, "JPEG2000", no_jp2=True, **options)
    return patched(data, b"\xff\x51", 6, ">6I", side, side, 0, 0, tile, tile)


PNG, JPEG = saved(SMALL, "PNG"), saved(SMALL, "JPEG")
TILE = {256: 16, 257: 16, 258: 32, 259: 8, 262: 1, 322: 15008, 323: 15008, 324: 8, 325: 8}
VAST_TILE = TILE | {258: 8, 322: 32768, 323: 32768}
COSTLY = {
    "coefficients": (progressive(12000, 10000, subsampling=0), "memory"),
    "scans": (progressive(12000, 10000, more_scans=100), "110 scans"),
    "tall": (saved(Image.new("1", (1, 70_000)), "PNG"), "65,535"),
    "tile": (tiff(*((tag, 4, 1, value) for tag, value in TILE.items())), "memory"),
    "vast tile": (tiff(*((tag, 4, 1, value) for tag, value in VAST_TILE.items())), "120 mega"),
    "JPEG 2000": (j2k(10000, 10000), "memory"),
    "JPEG 2000 tiles": (j2k(1000, 4), "memory"),
    "JPEG 2000 blocks": (j2k(3000, 3000, codeblock_size=(4, 4)), "memory"),
}


def spent():
    """This process's own processor seconds and peak bytes."""
    usage = resource.getrusage(resource.RUSAGE_SELF)
    return np.array([time.thread_time(), usage.ru_maxrss << 10])


@pytest.mark.parametrize("kind", COSTLY)
def test_a_costly_file_is_refused_at_no_cost_to_this_process(kind):
    (data, limit), before = COSTLY[kind], spent()
    with pytest.raises(PictureError, match=limit) as caught:
        decode(data, 1280)
    assert caught.value.flaw == Flaw.TOO_LARGE
    assert (spent() - before < (0.5, 50 << 20)).all()
    assert decode(PNG).width == 64


@pytest.mark.parametrize(
    "data",
    [JPEG[:20] + bytes(400_000) + JPEG[20:], PNG[:33] + chunk(b"abCd", b"") * 50_000 + PNG[33:]],
    ids=["junk in a header", "chunks"],
)
def test_a_file_in_many_pieces_is_left_to_a_worker(data):
    assert not jpeg.ordinary(data) and decode(data).width == 64


def test_only_a_jpeg_of_one_scan_is_ordinary():
    assert jpeg.ordinary(JPEG) and jpeg.ordinary(saved(SMALL.convert("L"), "JPEG"))
    scan = JPEG.index(b"\xff\xda")
    one_colour = JPEG[:scan] + b"\xff\xda\0\x08\x01\x01\0\0\x3f\0" + JPEG[scan + 14 :]
    assert not any(map(jpeg.ordinary, (progressive(64, 48), one_colour, PNG, JPEG[:100])))


def test_pillow_is_left_as_it_is():
    decode(PNG), decode(JPEG)
    assert TiffImagePlugin.ImageFileDirectory_v2.load.__module__ == "PIL.TiffImagePlugin"
    assert Image.MAX_IMAGE_PIXELS != limits.MAX_PIXELS


def test_a_phone_s_largest_jpeg_is_read():
    picture = decode(patched(JPEG, b"\xff\xc0", 5, ">HH", 9000, 12000), 1280)
    assert (picture.width, picture.pixels.shape) == (12000, (960, 1280, 3))


@pytest.mark.parametrize(
    ("kind", "sides", "options"),
    [
        ("WEBP", (6000, 4000), {"method": 0}),
        ("AVIF", (5000, 4000), {"speed": 10}),
        ("PNG", (6000, 4000), {"compress_level": 1}),
        ("TIFF", (6000, 4000), {"compression": "tiff_lzw"}),
    ],
)
def test_a_camera_s_picture_is_read_in_other_formats(kind, sides, options):
    picture = decode(saved(Image.new("RGB", sides, "teal"), kind, **options), 1280)
    assert (picture.width, picture.height) == sides


@pytest.mark.parametrize("white", [1023, 4095])
def test_a_large_pgm_of_any_depth_is_read(white):
    levels = np.tile(np.array([0, white // 3, white], ">u2").repeat(1000), (3000, 1))
    pixels = decode(b"P5 3000 3000 %d\n" % white + levels.tobytes(), 300).pixels
    assert pixels[150, 50::100].tolist() == [0, 85, 255]


def test_a_png_with_much_text_is_read_and_turned():
    notes = PngImagePlugin.PngInfo()
    notes.add_text("Comment", "a" * 5_000_000, zip=True)
    notes.add_itxt("XML:com.adobe.xmp", '<x tiff:Orientation="3"/>')
    assert np.array_equal(decode(saved(SMALL, "PNG", pnginfo=notes)).pixels, RGB[::-1, ::-1])


@pytest.mark.parametrize(("kind", "disposal"), [("GIF", 2), ("PNG", 1)])
def test_an_animation_gives_its_first_picture(kind, disposal):
    data = saved(SMALL, kind, save_all=True, append_images=[SMALL.rotate(9)], disposal=disposal)
    assert np.array_equal(decode(data).pixels, Image.open(io.BytesIO(data)).convert("RGB"))


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_tags_cannot_multiply_the_file():
    tags = tiff(*((tag, 5, 7000, 8) for tag in range(200, 5200)))
    for name in (b"\xe1Exif\0\0", b"\xe2MPF\0"):
        segment = b"\xff%c%b%b" % (name[0], (len(name + tags) + 1).to_bytes(2), name[1:] + tags)
        before = spent()
        with suppress(PictureError):
            decode(JPEG[:2] + segment + JPEG[2:])
        assert (spent() - before < (1, 50 << 20)).all()


def test_a_tiff_with_a_vast_colour_profile_is_read():
    assert decode(saved(SMALL, "TIFF", icc_profile=bytes(3 << 20))).width == SMALL.width


def test_a_camera_s_other_tags_leave_the_orientation_readable():
    exif = Image.Exif()
    exif.update({ExifTags.Base.Make: "A maker of cameras", ExifTags.Base.Orientation: 6})
    picture = decode(saved(SMALL, "JPEG", exif=exif))
    assert (picture.height, picture.width) == SMALL.size


@pytest.mark.parametrize("options", [{}, {"no_jp2": True}, {"signed": True}, {"mct": 1}])
@pytest.mark.parametrize("mode", ["L", "LA", "RGB", "RGBA"])
def test_jpeg_2000_is_read_as_pillow_reads_it(mode, options):
    data = saved(SMALL.convert(mode), "JPEG2000", **options)
    expected = reduction.reduced(Image.open(io.BytesIO(data)), SMALL.size, SMALL.size)
    assert np.array_equal(decode(data).pixels, expected)
    with pytest.raises(PictureError, match="damaged"):
        decode(data[: len(data) * 3 // 4])


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (b"P1 3 1\n01 0", [255, 0, 255]),
        (b"P2 3 1 15\n0 # note\n5 3", [0, 85, 51]),
        (b"P3 1 1 300\n300 100 0", [[255, 85, 0]]),
        (b"P6 1 1 15\n\x0f\x05\0", [[255, 85, 0]]),
    ],
)
def test_plain_and_unusual_netpbm_is_read_whole_or_not_at_all(data, expected):
    assert decode(data).pixels.tolist() == [expected]
    with pytest.raises(PictureError, match="damaged"):
        decode(data[:-1])


@pytest.mark.parametrize("longest", [None, 40, 21])
@pytest.mark.parametrize("mode", ["RGB", "P", "LA", "I;16"])
def test_bands_leave_no_seams(monkeypatch, mode, longest):
    image = SMALL.convert("L" if mode == "I;16" else mode).convert(mode)
    data = saved(image, "PNG", **({"transparency": 3} if mode == "P" else {}))
    monkeypatch.setattr(reduction, "_BAND", 500)
    banded, _ = reading.read(Image.open(io.BytesIO(data)), data, reading.Wanted(longest, 0, 1))
    assert np.abs(decode(data, longest).pixels.astype(int) - banded).max() <= 1


def test_large_pictures_take_turns_and_camera_frames_do_not_wait():
    large, frame = (saved(Image.new("L", size), "PNG") for size in ((4000, 3000), (3840, 2160)))
    with ThreadPoolExecutor(2) as pool:
        with decoding._LARGE:
            waiting = pool.submit(decode, large, 1280)
            assert pool.submit(decode, frame, 4096).result(30).width == 3840
            assert not waiting.done()
        assert waiting.result(30).width == 4000


def test_a_worker_that_does_not_finish_is_ended(monkeypatch):
    code = "from eigengate.vision.formats.__main__ import _confine\n_confine(0, 0)\nwhile True: 0"
    stuck = Popen([sys.executable, "-c", code], stdin=PIPE, stdout=PIPE)
    monkeypatch.setattr(workers, "_taken", lambda: stuck)
    with pytest.raises(PictureError, match="longer than the limit"):
        decode(PNG)


def test_a_worker_that_died_while_idle_is_replaced():
    decode(PNG)
    for worker in workers._idle:
        worker.kill()
        worker.wait()
    assert decode(PNG).width == 64
