"""Format version 1: each factor is a block of integers, depth x rows x columns, coded by layers.

A cell (one row and column) leaves with an END token once only zeros remain below it. A layer's
contexts come from the layers above, so NumPy finds them.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from eigengate.factor.codec import checkpoints
from eigengate.factor.codec.exact import Integers
from eigengate.factor.codec.model import BASES, TokenCounts
from eigengate.factor.codec.pyramid import TILE
from eigengate.factor.codec.streams import Flags, Longs, Reader, Writer

SEGMENT = 32

_LEVELS = np.array([24, 48, 80, 128, 192, 288, 448, 704, 1152, 2048, 4096, 8192, 32768])
_CLASSES = len(_LEVELS) + 1
_FIRST_RUN = 16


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


def _prior() -> Longs:
    """Counts to start from: a heavy-tailed law as wide as each level of activity suggests."""
    edges = np.maximum(512 * np.append(BASES[1:], 1 << 27) - 256, 0)
    scales = 3 * np.append(_LEVELS, 65536)[:, None] + 256
    tails = (64 * scales // (scales + edges)) ** 2
    sizes = tails[:, :-1] - tails[:, 1:]
    after_zero = np.hstack([0 * sizes[:, :1], sizes])
    after_other = np.hstack([sizes[:, :1] // 4, sizes])
    return np.vstack([after_other, after_zero, after_other // 2, after_other[9:10] // 4])


_PRIOR = _prior()


def write_blocks(writer: Writer, factors: QuantizedFactors) -> None:
    """Only whole planes are written in this version."""
    counts = TokenCounts(_PRIOR)
    for block in (block for pair in factors.planes for block in pair):
        layers, depths = block.reshape(len(block), block.shape[1] * block.shape[2]), _depths(block)
        for layer, cells, contexts, values, alive in _runs(block.shape):
            values[:], alive[:] = layers[layer, cells], depths[cells] > layer
            counts.write(writer, contexts, values, alive)


def read_blocks(
    reader: Reader, layout: Layout, height: int, width: int, ranks: tuple[int, ...]
) -> list[tuple[Integers, Integers]]:
    counts, tile_counts, planes = TokenCounts(_PRIOR), TokenCounts(_PRIOR), []
    for rank in ranks:
        if layout is Layout.TILES:
            left = _read(reader, counts, (TILE**2, rank, 1))
            right = _read(reader, tile_counts, (rank, -(-height // TILE), -(-width // TILE)))
            # The first layer holds local means, which are coded as differences.
            right[:1, :, 0] = np.cumsum(right[:1, :, 0], axis=1)
            right[:1] = np.cumsum(right[:1], axis=2)
        else:
            left = _read(reader, counts, (SEGMENT, rank, -(-height // SEGMENT)))
            right = _read(reader, counts, (SEGMENT, rank, -(-width // SEGMENT)))
        planes.append((left, right))
    return planes


def _read(reader: Reader, counts: TokenCounts, shape: tuple[int, int, int]) -> Integers:
    layers = np.zeros((shape[0], shape[1] * shape[2]), np.int32)
    for layer, cells, contexts, values, alive in _runs(shape):
        values[:], alive[:] = counts.read(reader, contexts)
        layers[layer, cells] = values
    return layers.reshape(shape)


def _runs(shape: tuple[int, ...]) -> Iterator[tuple[int, Longs, Longs, Longs, Flags]]:
    """Each run's layer, cells and contexts, then its values and which go on, to be filled in."""
    depth, rows, columns = shape
    cells = np.arange(rows * columns)
    # Activity lies in a frame of zeros, so that every cell has four neighbours.
    stride = columns + 1
    activity = np.zeros((rows + 2) * stride, np.int64)
    places = cells + cells // columns + stride
    contexts = np.full(len(cells), 3 * _CLASSES)
    for layer in range(depth):
        if not len(cells):
            return
        values, alive = np.empty(len(cells), np.int64), np.empty(len(cells), bool)
        start = 0
        while start < len(cells):
            checkpoints.reach()
            run = slice(start, 3 * start + _FIRST_RUN if layer < 2 else len(cells))
            yield layer, cells[run], contexts[run], values[run], alive[run]
            start = run.stop
        recent = 16 * np.abs(values)
        activity[places] = alive * (recent if layer < 2 else 3 * activity[places] + recent >> 2)
        cells, places = cells[alive], places[alive]
        around = 8 * activity[places]
        for offset in (-stride, -1, 1, stride):
            around += 2 * activity[places + offset]
        kind = values[alive] == 0 if layer else 2
        contexts = np.searchsorted(_LEVELS, around, "right") + kind * _CLASSES


def _depths(block: Integers) -> Integers:
    """For each cell, the number of layers down to its last value that is not zero."""
    numbers = np.arange(1, len(block) + 1, dtype=np.int16)[:, None, None]
    depths: Integers = ((block != 0) * numbers).max(axis=0, initial=0).ravel()
    return depths
