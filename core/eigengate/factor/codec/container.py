"""Quantized factors to bytes and back: a header, the coded blocks and a checksum."""

import struct
import zlib
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from eigengate.factor.codec.exact import Integers
from eigengate.factor.codec.limits import MAX_BYTES, check_size, damaged, max_rank
from eigengate.factor.codec.model import TokenCounts
from eigengate.factor.codec.streams import Reader, Writer

TILE = 8
SEGMENT = 32
MAX_STEP_CODE = 20 * 256 - 1

_MAGIC = b"EGF"
_VERSION = 1
_HEADER = struct.Struct("<3sBBBHHH")


class Layout(IntEnum):
    TILES = 0
    WHOLE = 1
    WHOLE_NON_NEGATIVE = 2


@dataclass(frozen=True)
class QuantizedFactors:
    """A picture as blocks of integers: for each plane, its left and its right factor."""

    layout: Layout
    height: int
    width: int
    step_code: int
    planes: list[tuple[Integers, Integers]]

    @property
    def ranks(self) -> list[int]:
        return [left.shape[1] for left, _ in self.planes]


def step_size(code: int) -> float:
    """The quantizer's step, which starts at 1/64 and doubles every 256 codes."""
    return (256 + code % 256) * 2.0 ** (code // 256 - 14)


def pack(factors: QuantizedFactors) -> bytes:
    writer, models = Writer(), (TokenCounts(), TokenCounts())
    for pair in factors.planes:
        for side, block in enumerate(pair):
            if _is_smooth(factors.layout, side):
                block = block.copy()
                block[:1] = np.diff(block[:1], axis=2, prepend=0)
                block[:1, :, 0] = np.diff(block[:1, :, 0], axis=1, prepend=0)
            models[side if factors.layout is Layout.TILES else 0].write(writer, block)
    planes = len(factors.planes)
    fields = factors.layout, planes, factors.height, factors.width, factors.step_code
    header = _HEADER.pack(_MAGIC, _VERSION, *fields) + struct.pack(f"<{planes}H", *factors.ranks)
    body = header + writer.finish()
    return body + zlib.crc32(body).to_bytes(4, "little")


def unpack(data: bytes) -> QuantizedFactors:
    _check_envelope(data)
    _, _, kind, count, height, width, step_code = _HEADER.unpack_from(data)
    if kind > max(Layout) or count not in (1, 3) or step_code > MAX_STEP_CODE or not height * width:
        raise damaged("the header holds an impossible value")
    check_size(height, width, "BAD_COMPRESSED_DATA")
    layout, ranks = Layout(kind), struct.unpack_from(f"<{count}H", data, _HEADER.size)
    limit = TILE**2 if layout is Layout.TILES else max_rank(height, width, count)
    if max(ranks) > limit:
        raise damaged(f"rank {max(ranks)} is past the limit of {limit} for this picture")
    reader, models = Reader(data[_HEADER.size + 2 * count : -4]), (TokenCounts(), TokenCounts())
    blocks = []
    for rank in ranks:
        for side, shape in enumerate(_shapes(layout, height, width, rank)):
            block = models[side if layout is Layout.TILES else 0].read(reader, shape)
            if _is_smooth(layout, side):
                block[:1, :, 0] = np.cumsum(block[:1, :, 0], axis=1)
                block[:1] = np.cumsum(block[:1], axis=2)
            blocks.append(block)
    reader.finish()
    planes = list(zip(blocks[::2], blocks[1::2], strict=True))
    return QuantizedFactors(layout, height, width, step_code, planes)


def _check_envelope(data: bytes) -> None:
    if not data.startswith(_MAGIC):
        raise damaged("this is not a picture compressed by Eigengate")
    if len(data) < _HEADER.size + 10:
        raise damaged("the data is truncated")
    if data[3] != _VERSION:
        raise damaged(f"expected format version {_VERSION}, got {data[3]}")
    if len(data) > MAX_BYTES:
        raise damaged(f"the data is past the limit of {MAX_BYTES:,} bytes")
    if zlib.crc32(data[:-4]) != int.from_bytes(data[-4:], "little"):
        raise damaged("the checksum is wrong, so the data is damaged or truncated")


def _is_smooth(layout: Layout, side: int) -> bool:
    """Whether the block's first layer holds local means, which are coded as differences."""
    return layout is Layout.TILES and side == 1


def _shapes(layout: Layout, height: int, width: int, rank: int) -> list[tuple[int, int, int]]:
    if layout is Layout.TILES:
        return [(TILE**2, rank, 1), (rank, -(-height // TILE), -(-width // TILE))]
    return [(SEGMENT, rank, -(-length // SEGMENT)) for length in (height, width)]
