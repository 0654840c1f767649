"""What a JPEG 2000 codestream declares (ITU-T T.800, annexes A and I)."""

import math
import struct
from collections.abc import Iterator
from dataclasses import dataclass

from eigengate.vision.pictures import limits

_START = b"\xff\x4f\xff\x51"
_COD, _COC, _SOT, _SOD, _EOC = 0xFF52, 0xFF53, 0xFF90, 0xFF93, 0xFFD9
_MAX_STYLES = 1000


@dataclass(frozen=True)
class Codestream:
    """`is_plain` says that components are unsigned, of one depth, whole and with no palette."""

    samples: int
    bits: int
    is_plain: bool
    tiles: int
    blocks: int
    packets: int


def codestream(data: bytes) -> Codestream:
    """Tiles, code blocks and packets are counted over all components, in the costliest style."""
    start = _start(data)
    *grid, count = struct.unpack_from(">8IH", data, start + 8)
    width, height, left, top, tile_width, tile_height, tile_left, tile_top = grid
    components = {data[at : at + 3] for at in range(start + 42, start + 42 + 3 * count, 3)}
    depth = data[start + 42]
    is_plain = components == {bytes([depth, 1, 1])} and 7 <= depth < 16 and not left + top
    tiles = math.ceil((width - tile_left) / tile_width)
    tiles *= math.ceil((height - tile_top) / tile_height) * count
    layers, styles = 1, set()
    for marker, body in _segments(data, start + 2):
        if marker == _COD:
            layers = max(layers, int.from_bytes(body[2:4]))
            styles.add(body[5:] if body[0] & 1 else body[5:10])
        elif marker == _COC:
            styles.add(body[2:] if body[1] & 1 else body[2:7])
    if len(styles) > _MAX_STYLES:
        raise limits.too_large(f"the file has more coding styles than the limit of {_MAX_STYLES:,}")
    tile = min(tile_width, width - left), min(tile_height, height - top)
    blocks, precincts = map(max, zip(*(_divisions(*tile, style) for style in styles), strict=True))
    return Codestream(
        samples=(width - left) * (height - top) * count,
        bits=depth + 1,
        is_plain=is_plain and data.find(b"pclr", 0, start) < 0,
        tiles=tiles,
        blocks=tiles * blocks,
        packets=tiles * precincts * layers,
    )


def _start(data: bytes) -> int:
    position = 0
    for _ in limits.parts():
        if position == 0 and data.startswith(_START):
            break
        length, kind = struct.unpack_from(">I4s", data, position)
        header = 16 if length == 1 else 8
        if kind == b"jp2c":
            return position + header
        position += int.from_bytes(data[position + 8 : position + 16]) if length == 1 else length
        if not length:
            raise ValueError("it has no codestream")
    return 0


def _segments(data: bytes, position: int) -> Iterator[tuple[int, bytes]]:
    """The marker segments of the main header and of every tile's."""
    tile_end = 0
    for _ in limits.parts():
        if position + 12 > len(data):
            return
        marker, length, tile_length = struct.unpack_from(">HH2xI", data, position)
        if marker == _SOT:
            tile_end = position + tile_length
        if marker == _EOC or (marker == _SOD and tile_end <= position):
            return
        if marker == _SOD:
            position = tile_end
        else:
            yield marker, data[position + 4 : position + 2 + min(length, 64)]
            position += 2 + length


def _divisions(width: int, height: int, style: bytes) -> tuple[int, int]:
    """About how many code blocks and precincts one component of a tile has."""
    levels, block_x, block_y = min(style[0], 32), style[1] + 2, style[2] + 2
    blocks = precincts = 0
    for level, sizes in enumerate(style[5:].ljust(levels + 1, b"\xff")[: levels + 1]):
        x, y, shift = sizes & 15, sizes >> 4, levels - level
        w, h = width / 2**shift, height / 2**shift
        precincts += math.ceil(w / 2**x) * math.ceil(h / 2**y)
        # Above the lowest resolution there are three bands, each of half the width and height.
        half, bands = (1, 3) if level else (0, 1)
        columns = math.ceil(w / 2 ** min(block_x + half, x))
        blocks += bands * columns * math.ceil(h / 2 ** min(block_y + half, y))
    return blocks, precincts
