"""The adaptive model that codes a block of integers, depth x rows x columns, layer by layer.

A cell (one row and column) leaves with an END token once only zeros remain below it, which gives
each tile a rank of its own. A layer's contexts come from the layers above, so NumPy finds them.
"""

from collections.abc import Iterator

import numpy as np

from eigengate.factor.codec import checkpoints
from eigengate.factor.codec.exact import Integers
from eigengate.factor.codec.streams import TOTAL, Longs, Reader, Writer

_END = 0
# The least magnitude of each token, and the raw bits that follow it: an offset, then the sign.
_BASES = np.array([0, 0, 1, 2, 3, 4, 6, 8, 12, *(1 << n for n in range(4, 27))])
_WIDTHS = np.array([0, 0, 1, 1, 1, 2, 2, 3, 3, *range(5, 28)])
_LEVELS = np.array([24, 48, 80, 128, 192, 288, 448, 704, 1152, 2048, 4096, 8192, 32768])
_CLASSES = len(_LEVELS) + 1
_FIRST_RUN = 16
_WEIGHT = 256
_MEMORY = 4096 * _WEIGHT


def _prior() -> Longs:
    """Counts to start from: a heavy-tailed law as wide as each level of activity suggests."""
    edges = np.maximum(512 * np.append(_BASES[1:], 1 << 27) - 256, 0)
    scales = 3 * np.append(_LEVELS, 65536)[:, None] + 256
    tails = (64 * scales // (scales + edges)) ** 2
    sizes = tails[:, :-1] - tails[:, 1:]
    after_zero = np.hstack([0 * sizes[:, :1], sizes])
    after_other = np.hstack([sizes[:, :1] // 4, sizes])
    return np.vstack([after_other, after_zero, after_other // 2, after_other[9:10] // 4])


_PRIOR = _prior()


class TokenCounts:
    """Token counts for each context, which writer and reader update alike."""

    def __init__(self) -> None:
        self._counts = _PRIOR.copy()

    def write(self, writer: Writer, block: Integers) -> None:
        layers, depths = block.reshape(len(block), block.shape[1] * block.shape[2]), _depths(block)
        for layer, cells, contexts, tokens, magnitudes in self._runs(block.shape):
            values = layers[layer, cells].astype(np.int64)
            np.abs(values, out=magnitudes)
            tokens[:] = (np.searchsorted(_BASES, magnitudes, "right") - 1) * (depths[cells] > layer)
            writer.put_tokens(self._bounds(), contexts, tokens)
            writer.put_bits(2 * (magnitudes - _BASES[tokens]) + (values < 0), _WIDTHS[tokens])

    def read(self, reader: Reader, shape: tuple[int, int, int]) -> Integers:
        layers = np.zeros((shape[0], shape[1] * shape[2]), np.int32)
        for layer, cells, contexts, tokens, magnitudes in self._runs(shape):
            tokens[:] = reader.tokens(self._bounds(), contexts)
            raw = reader.bits(_WIDTHS[tokens])
            magnitudes[:] = _BASES[tokens] + (raw >> 1)
            layers[layer, cells] = np.where(raw & 1, -magnitudes, magnitudes)
        return layers.reshape(shape)

    def _bounds(self) -> Longs:
        counts = self._counts
        sizes = counts * (TOTAL - len(_BASES)) // counts.sum(axis=1, keepdims=True) + 1
        bounds = np.zeros((len(counts), len(_BASES) + 1), np.int64)
        np.cumsum(sizes, axis=1, out=bounds[:, 1:])
        bounds[:, -1] = TOTAL
        return bounds

    def _learn(self, contexts: Longs, tokens: Longs) -> None:
        counts = self._counts
        seen = np.bincount(contexts * len(_BASES) + tokens, minlength=counts.size)
        counts += _WEIGHT * seen.reshape(counts.shape)
        counts //= counts.sum(axis=1, keepdims=True) // _MEMORY + 1

    def _runs(self, shape: tuple[int, ...]) -> Iterator[tuple[int, Longs, Longs, Longs, Longs]]:
        """Each run's layer, cells and contexts, and its tokens and magnitudes to be filled in."""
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
            tokens, magnitudes = np.empty((2, len(cells)), np.int64)
            start = 0
            while start < len(cells):
                checkpoints.reach()
                run = slice(start, 3 * start + _FIRST_RUN if layer < 2 else len(cells))
                yield layer, cells[run], contexts[run], tokens[run], magnitudes[run]
                self._learn(contexts[run], tokens[run])
                start = run.stop
            alive = tokens != _END
            recent = 16 * magnitudes
            activity[places] = alive * (recent if layer < 2 else 3 * activity[places] + recent >> 2)
            cells, places = cells[alive], places[alive]
            around = 8 * activity[places]
            for offset in (-stride, -1, 1, stride):
                around += 2 * activity[places + offset]
            kind = magnitudes[alive] == 0 if layer else 2
            contexts = np.searchsorted(_LEVELS, around, "right") + kind * _CLASSES


def count_tokens(block: Integers) -> int:
    return int(np.minimum(_depths(block) + 1, len(block)).sum())


def _depths(block: Integers) -> Integers:
    """For each cell, the number of layers down to its last value that is not zero."""
    numbers = np.arange(1, len(block) + 1, dtype=np.int16)[:, None, None]
    depths: Integers = ((block != 0) * numbers).max(axis=0, initial=0).ravel()
    return depths
