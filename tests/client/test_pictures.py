import base64
import io
import traceback

import numpy as np
import pytest
from PIL import Image

from eigengate.client import InvalidRequestError, RejectionReason
from eigengate.client._pictures import MAX_PICTURE_BYTES, encode
from eigengate.client._requests.enrollment import batches

RGB = np.random.default_rng(0).integers(0, 256, (6, 9, 3), dtype=np.uint8)
GREY = RGB[:, :, 0]


def pixels(picture):
    return np.asarray(Image.open(io.BytesIO(encode(picture))))


@pytest.mark.parametrize(
    ("array", "expected"),
    [
        (RGB, RGB),
        (RGB[:, ::-1, ::-1], RGB[:, ::-1, ::-1]),
        (GREY, GREY),
        (GREY[:, :, None], GREY),
        (GREY.astype(np.int64), GREY),
        (RGB.astype(np.float32) / 255, RGB),
        (GREY > 99, (GREY > 99) * 255),
        (GREY.astype(np.uint16) * 257, GREY.astype(np.uint16) * 257),
    ],
)
def test_arrays_lose_nothing(array, expected):
    assert np.array_equal(pixels(array), expected)


@pytest.mark.parametrize(
    "picture",
    [
        GREY * 1.0,
        GREY * np.nan,
        GREY[0],
        RGB[None],
        GREY[:0],
        -RGB.astype(int),
        None,
        io.StringIO(),
    ],
)
def test_what_is_no_picture_is_refused(picture):
    with pytest.raises(InvalidRequestError) as caught:
        encode(picture)
    assert caught.value.reason == "UNREADABLE_PICTURE"


def test_a_pil_image_is_sent_upright_and_left_as_it_was():
    exif = Image.Exif()
    exif[0x0112] = 6
    buffer = io.BytesIO()
    Image.fromarray(RGB).save(buffer, "PNG", exif=exif)
    image = Image.open(buffer)
    sent = Image.open(io.BytesIO(encode(image)))
    assert np.array_equal(sent, np.rot90(RGB, -1))
    assert 0x0112 not in sent.getexif()
    assert image.size == (9, 6)


def test_cmyk_becomes_rgb():
    assert np.array_equal(pixels(Image.fromarray(RGB).convert("CMYK")), RGB)


def test_paths_and_files_are_sent_as_they_are(tmp_path):
    file = tmp_path / "a.jpg"
    file.write_bytes(b"content")
    just_written = io.BytesIO()
    just_written.write(b"content")
    assert {encode(one) for one in (file, str(file), just_written, bytearray(b"content"))} == {
        b"content"
    }


def test_batches_keep_within_both_limits():
    assert [len(one) for one in batches([b"x"] * 201, [])] == [100, 100, 1]
    largest = bytes(MAX_PICTURE_BYTES)
    refused = []
    split = [list(one) for one in batches([largest, largest + b"x", largest, b"x"], refused)]
    assert split == [[0], [2, 3]]
    assert [(one.index, one.reason) for one in refused] == [(1, RejectionReason.TOO_LARGE)]


def test_a_data_uri_is_a_picture():
    data = encode(RGB)
    assert encode(f"data:image/png;base64,{base64.encodebytes(data).decode()}") == data


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("/9j/" + "QUJD" * 15_000, "decoded bytes"),
        ("? " * 30_000, "60,000 characters"),
        ("data:image/png;base64," + "?" * 60_000, "not valid base64"),
    ],
    ids=["base64", "other", "uri"],
)
def test_a_long_string_gets_a_short_error(text, cause):
    with pytest.raises(InvalidRequestError, match=cause) as caught:
        encode(text)
    assert len("".join(traceback.format_exception(caught.value))) < 3000
