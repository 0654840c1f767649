"""Quantized factors to bytes and back: a header, the coded factors and a checksum."""

import struct
import zlib

from eigengate.factor.codec.blocks import Layout, QuantizedFactors, read_blocks, write_blocks
from eigengate.factor.codec.diagonals import read_pyramid, write_pyramid
from eigengate.factor.codec.limits import MAX_BYTES, check_size, damaged, max_rank
from eigengate.factor.codec.pyramid import TILE, Pyramid
from eigengate.factor.codec.streams import Reader, Writer

MAX_STEP_CODE = 20 * 256 - 1

Factors = QuantizedFactors | Pyramid

_MAGIC = b"EGF"
_HEADER = struct.Struct("<3sBBBHHH")
# Version 2 has one layout, overlapping tiles. Whole planes are still written as version 1.
_LAYOUTS = {1: len(Layout), 2: 1}


def pack(factors: Factors) -> bytes:
    writer, fields = Writer(), (factors.height, factors.width, factors.step_code)
    if isinstance(factors, Pyramid):
        header = _HEADER.pack(_MAGIC, 2, 0, len(factors.apex), *fields)
        write_pyramid(writer, factors)
    else:
        header = _HEADER.pack(_MAGIC, 1, factors.layout, len(factors.planes), *fields)
        header += struct.pack(f"<{len(factors.planes)}H", *factors.ranks)
        write_blocks(writer, factors)
    body = header + writer.finish()
    return body + zlib.crc32(body).to_bytes(4, "little")


def unpack(data: bytes) -> Factors:
    _check_envelope(data)
    _, version, kind, count, height, width, step_code = _HEADER.unpack_from(data)
    known = kind < _LAYOUTS[version] and count in (1, 3) and step_code <= MAX_STEP_CODE
    if not known or not height * width:
        raise damaged("the header holds an impossible value")
    check_size(height, width, "BAD_COMPRESSED_DATA")
    factors: Factors
    if version == 2:
        reader = Reader(data[_HEADER.size : -4])
        factors = read_pyramid(reader, count, height, width, step_code)
    else:
        layout, ranks = Layout(kind), struct.unpack_from(f"<{count}H", data, _HEADER.size)
        limit = TILE**2 if layout is Layout.TILES else max_rank(height, width, count)
        if max(ranks) > limit:
            raise damaged(f"rank {max(ranks)} is past the limit of {limit} for this picture")
        reader = Reader(data[_HEADER.size + 2 * count : -4])
        planes = read_blocks(reader, layout, height, width, ranks)
        factors = QuantizedFactors(layout, height, width, step_code, planes)
    reader.finish()
    return factors


def _check_envelope(data: bytes) -> None:
    if not data.startswith(_MAGIC):
        raise damaged("this is not a picture compressed by Eigengate")
    if len(data) < _HEADER.size + 10:
        raise damaged("the data is truncated")
    if data[3] not in _LAYOUTS:
        raise damaged(f"expected format version 1 or 2, got {data[3]}")
    if len(data) > MAX_BYTES:
        raise damaged(f"the data is past the limit of {MAX_BYTES:,} bytes")
    if zlib.crc32(data[:-4]) != int.from_bytes(data[-4:], "little"):
        raise damaged("the checksum is wrong, so the data is damaged or truncated")
