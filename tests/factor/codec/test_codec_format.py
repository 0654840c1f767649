import base64
import struct
import zlib
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from eigengate.factor.codec import blocks, container, decoder, decompress, pyramid, streams
from eigengate.factor.codec.limits import MAX_BYTES
from eigengate.factor.codec.rotations import Rotation
from eigengate.factor.errors import FactorError

# A drawn disc on gradients in each layout, and the CRC-32 of its pixels. These may never change.
STORED = [
    (
        "RUdGAQADIwApABsNCwABAA0AChjcVo/GfnfovFoOHw+iarZtAulteN/V7IZ6Hxfl6jXR1pxGtU7VFT9AopNqr0Wm"
        "hz51K2Nz40TgOYTLl+u/Kiy8jyzImF8WiUmP5tzhN7R0u9KQqK9Vtdcd+xdnnJ+iJ9R4ynT0fnq/sJKqRraitNz4"
        "28ajO1zhYgqE6q1+eFgBBJgMPUgAfgB8Dy8BACAgREwIAiMulYQ=",
        4024721901,
    ),
    (
        "RUdGAQEBIwApAJcLAgAHrXqfXoTebzkxiG1aWUx9ILtUxo1112rRC4Htr3jGmrIm859+jPIg0xz1sfrxdiWmVd8k"
        "QuocWoxWIt9LeKf94pA/R9vUYRF2ELEypaAtPWxa8qTiYJ6JnQUd1FOv0PpFDdRfNV8A0E1V2CE7iQDTyp3IGg==",
        274947805,
    ),
    (
        "RUdGAQIDIwApACYLAgACAAIABlf3cbsuFwg1hK1lqZ3UIDs4zwa+moFTmjGFLGS2zKC/j4RxLZNRzCfyOf0/2cu9"
        "/amLNYhj739dBQklK8rsZTzAeEykQX76S+iDYLQEWf6FAl1G68mncYNp63FqPlV+cjmX+g4hLgdAPXPQreJSkV9K"
        "fIS06mB8CQ/z1AFN3EIGwEdcOO5X4QBES2xafCyNkYYH5iv6MLJYnrlUAxMggT7GVoJ9RWkpxsCbORLrYSHcEFfF"
        "ctf9l66SEoVfTRZDHNYB0R8CjXw=",
        2701736100,
    ),
    # Version 2: stripes and a disc, in colour and in grey.
    (
        "RUdGAgADUwBrAPQOMtkBWQu4ehZmq+OIiiw5MaJoxDzY7w8XRXDhr3fwJze3x+8/z1luN5zTH5hZrzUEd/+e2v//"
        "/4n/////1H////+m////v3///5R////6f//E///6/9Hg7dP44vNHJEEnkdkV6AItHEQPcy4aREhH/xwJcnGNI5QT"
        "Sn8nqYUd8+8D1mdWLn77ObnT2b0GoU+mlonWV+sYYZIqC9xyH3m1N/dLZDIODx+cw4MP/BiHhw8+xOHBB345dA5g"
        "EYEHEeYQiElBaoGJEF8ifIzQMcTQJG4S2MmBGUFRCEhBRIgA8SUClQRjUpAOQi4IhhwLQvREEB5CyAjcROBJgBED"
        "6yR7IUiIcBREhCUAAWq2hiM=",
        730738266,
    ),
    (
        "RUdGAgABIwApAGwLK+IabfwsYpIvkUaY3IHptmuhrK16NELCkQ0VWJ+oXyypk/qxEKAacFSLvHWT2c67rCW0jJ8E"
        "1kPL0dUpzLeAjnrGtlnFZvDFnnafanFWEf1pS69TcN3sHgDPwNl9lQdiE4BpoIs56BdzORtx022IaVo/7JdPGvJu"
        "VyHCSggCZRP9cA==",
        3756633222,
    ),
]
BLOBS = [base64.b64decode(text) for text, _ in STORED]
blobs = st.sampled_from(BLOBS)


def sealed(body):
    return bytes(body) + zlib.crc32(body).to_bytes(4, "little")


def refusal(data):
    with pytest.raises(FactorError) as caught:
        decompress(data)
    assert caught.value.reason == "BAD_COMPRESSED_DATA"
    return str(caught.value)


def test_every_version_decodes_to_the_same_pixels():
    assert [zlib.crc32(decompress(blob).tobytes()) for blob in BLOBS] == [crc for _, crc in STORED]


def test_nmf_is_stored_as_non_negative_factors():
    assert [container.unpack(blob).layout for blob in BLOBS[:3]] == list(blocks.Layout)


@pytest.mark.parametrize("n", [3, 4, pyramid.TILE, blocks.SEGMENT])
def test_no_cosine_is_near_enough_to_a_tie_for_libraries_to_differ(n):
    values = 2**20 * np.sqrt(2 / n) * np.cos(np.pi * np.arange(4 * n) / (2 * n))
    assert np.abs(values % 1 - 0.5).min() > 1e-4


@given(blobs, st.data())
def test_any_changed_byte_is_refused(blob, data):
    changed = bytearray(blob)
    changed[data.draw(st.integers(0, len(blob) - 1))] ^= data.draw(st.integers(1, 255))
    assert refusal(bytes(changed))


@pytest.mark.parametrize("blob", BLOBS, ids=["tiles", "whole", "nmf", "lapped", "lapped-grey"])
def test_a_wrong_length_is_refused_even_with_a_right_checksum(blob):
    for length in range(0, len(blob) - 4, 5):
        assert refusal(blob[:length])
        assert refusal(sealed(blob[:length]))
    assert refusal(sealed(blob[:-4] + b"\0"))


@pytest.mark.parametrize(
    ("offset", "value", "cause"),
    [
        (0, b"PNG", "not a picture"),
        (3, b"\3", "version"),
        (4, b"\3", "impossible"),
        (5, b"\2", "impossible"),
        (6, b"\0\0", "impossible"),
        (6, b"\xff" * 4, "too large"),
        (12, b"\x41\0", "rank 65"),
    ],
)
def test_a_bad_header_names_its_cause(offset, value, cause):
    body = bytearray(BLOBS[0][:-4])
    body[offset : offset + len(value)] = value
    assert cause in refusal(sealed(body))


@pytest.mark.parametrize(
    ("offset", "value", "cause"),
    [(4, b"\1", "impossible"), (6, b"\xff" * 4, "too large"), (10, b"\0\x14", "impossible")],
)
def test_a_bad_header_of_version_2_names_its_cause(offset, value, cause):
    body = bytearray(BLOBS[3][:-4])
    body[offset : offset + len(value)] = value
    assert cause in refusal(sealed(body))


@pytest.mark.parametrize(
    "change",
    [
        {"colours": [Rotation(0, 3, 5)]},
        {"vectors": [[], [Rotation(0, 1, 5)], []]},
        {"vectors": [[Rotation(7, 7, 5)], [], []]},
    ],
)
def test_an_impossible_rotation_is_refused(change):
    assert "rotation" in refusal(container.pack(replace(container.unpack(BLOBS[3]), **change)))


@pytest.mark.parametrize("blob", [BLOBS[0], BLOBS[3]], ids=["version-1", "version-2"])
def test_too_many_bytes_or_tokens_are_refused(blob, monkeypatch):
    assert "limit" in refusal(blob + bytes(MAX_BYTES))
    monkeypatch.setattr(streams, "MAX_TOKENS", 50)
    assert "more than 50" in refusal(blob)


def assert_decodes_or_is_refused(data):
    try:
        pixels = decompress(data)
    except FactorError as error:
        assert error.reason == "BAD_COMPRESSED_DATA"
    else:
        assert pixels.shape[:2] == struct.unpack_from("<HH", data, 6)


@pytest.mark.filterwarnings("error")
@settings(max_examples=300)
@given(blobs, st.lists(st.tuples(st.integers(4, 400), st.integers(0, 255)), max_size=4))
def test_damage_under_a_repaired_checksum_is_handled(blob, edits):
    body = bytearray(blob[:-4])
    for offset, value in edits:
        body[offset % len(body)] = value
    assert_decodes_or_is_refused(sealed(body))


@pytest.mark.filterwarnings("error")
@settings(max_examples=150)
@given(
    st.sampled_from(blocks.Layout),
    st.integers(0, 4),
    st.integers(0, 24),
    st.integers(0, container.MAX_STEP_CODE),
)
def test_well_coded_but_senseless_factors_are_handled(layout, rank, bits, step_code):
    rng = np.random.default_rng(step_code)
    tiles = layout is blocks.Layout.TILES
    shapes = [(64, rank, 1), (rank, 2, 2)] if tiles else [(32, rank, 1)] * 2
    pair = tuple(rng.integers(1 - 2**bits, 2**bits, shape, np.int32) for shape in shapes)
    factors = blocks.QuantizedFactors(layout, 9, 9, step_code, [pair])
    if not tiles:
        factors = container.unpack(container.pack(factors))
        assert all(map(np.array_equal, factors.planes[0], pair))
    assert_renders_or_is_refused(factors)


def assert_renders_or_is_refused(factors):
    try:
        assert decoder.render(factors).shape[:2] == (factors.height, factors.width)
    except FactorError as error:
        assert error.reason == "BAD_COMPRESSED_DATA"


@pytest.mark.filterwarnings("error")
@settings(max_examples=60)
@given(st.sampled_from([1, 3]), st.integers(0, 24), st.integers(0, container.MAX_STEP_CODE))
def test_a_well_coded_but_senseless_pyramid_is_handled(count, bits, step_code):
    rng = np.random.default_rng(step_code)
    height, width = rng.integers(1, 50, 2).tolist()
    levels = []
    for size, *grid in pyramid.grids(height, width):
        level = pyramid.Level(
            rng.integers(1 - 2**bits, 2**bits, (count, size**2, *grid), np.int32),
            rng.integers(0, 2 * size - 1, (count, *grid), np.uint8),
        )
        vectors = np.arange(size**2)[:, None, None]
        level.weights[(vectors == 0) | (vectors >= level.ranks[:, None])] = 0
        levels.append(level)
    apex, turns = np.full(count, 2**bits, np.int32), [[Rotation(1, 63, -32)] * 255] * count
    made = pyramid.Pyramid(height, width, step_code, [], turns, apex, levels)
    read = container.unpack(container.pack(made))
    assert read.vectors == turns
    for ours, theirs in zip(levels, read.levels, strict=True):
        assert np.array_equal(ours.weights, theirs.weights)
    assert_renders_or_is_refused(read)
