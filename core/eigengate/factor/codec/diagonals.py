"""Format version 2: a pyramid, coded from its apex down, one diagonal of frequencies at a time.

For each diagonal, a flag says whether a tile goes on, and if so its weights follow. Tiles are taken
as the black squares of a chessboard and then the white, whose neighbours are then known.
"""

import itertools

import numpy as np

from eigengate.factor.codec import checkpoints
from eigengate.factor.codec.contexts import CONTEXTS, FLAG_PRIOR, WEIGHT_PRIOR, Neighbourhood
from eigengate.factor.codec.exact import Floats, Integers
from eigengate.factor.codec.lapping import frequencies
from eigengate.factor.codec.limits import damaged
from eigengate.factor.codec.model import TokenCounts
from eigengate.factor.codec.pyramid import TILE, Level, Pyramid, grids, render_means
from eigengate.factor.codec.rotations import Rotation
from eigengate.factor.codec.streams import Flags, Longs, Reader, Writer

_RUN = 8192
# Means are rendered in quarters of a step to find their slopes.
_STEP = 4.0


def write_pyramid(writer: Writer, pyramid: Pyramid) -> None:
    for rotations in [pyramid.colours] * (len(pyramid.apex) > 1) + pyramid.vectors:
        fields = np.ravel(np.array(rotations, np.int64).reshape(-1, 3) + np.array([0, 0, 32]))
        writer.put_bits(np.append(len(rotations), fields), np.array([8] + [6] * len(fields)))
    _walk(_Writing(writer), pyramid.apex, pyramid.levels)


def read_pyramid(reader: Reader, count: int, height: int, width: int, step_code: int) -> Pyramid:
    colours = _read_rotations(reader, range(count)) if count > 1 else []
    vectors = [_read_rotations(reader, range(1, TILE**2)) for _ in range(count)]
    apex = np.zeros(count, np.int32)
    levels = [
        Level(np.zeros((count, size**2, *grid), np.int32), np.zeros((count, *grid), np.uint8))
        for size, *grid in grids(height, width)
    ]
    _walk(_Reading(reader), apex, levels)
    return Pyramid(height, width, step_code, colours, vectors, apex, levels)


def _read_rotations(reader: Reader, vectors: range) -> list[Rotation]:
    fields = reader.bits(np.full(3 * reader.bits(np.array([8]))[0], 6)).reshape(-1, 3)
    rotations = [Rotation(i, j, slope - 32) for i, j, slope in fields.tolist()]
    if not all(vectors.start <= i < j < vectors.stop for i, j, _ in rotations):
        raise damaged("a rotation names an impossible pair of vectors")
    return rotations


class _Writing:
    """Codes what the levels hold. `_Reading` has the same methods, and fills the levels in."""

    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        self._flags, self._weights = TokenCounts(FLAG_PRIOR), TokenCounts(WEIGHT_PRIOR)

    def flags(self, contexts: Longs, level: Level, tiles: Longs, diagonal: int) -> Flags:
        alive = level.depths.take(tiles) >= diagonal
        self._flags.write_tokens(self._writer, contexts, alive.astype(np.int64))
        return alive

    def weights(self, contexts: Longs, weights: Integers, where: Longs) -> Longs:
        values = weights.take(where).astype(np.int64)
        self._weights.write(self._writer, contexts.ravel(), values.ravel())
        return values


class _Reading:
    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._flags, self._weights = TokenCounts(FLAG_PRIOR), TokenCounts(WEIGHT_PRIOR)

    def flags(self, contexts: Longs, level: Level, tiles: Longs, diagonal: int) -> Flags:
        alive = self._flags.read_tokens(self._reader, contexts) > 0
        level.depths.put(tiles[alive], diagonal)
        return alive

    def weights(self, contexts: Longs, weights: Integers, where: Longs) -> Longs:
        values, _ = self._weights.read(self._reader, contexts.ravel())
        weights.put(where, values)
        return values.reshape(where.shape)


def _walk(coder: _Writing | _Reading, apex: Integers, levels: list[Level]) -> None:
    coder.weights(np.full(len(apex), CONTEXTS - 1), apex, np.arange(len(apex)))
    means = _STEP * apex.reshape(-1, 1, 1).astype(float)
    for level in levels:
        _, rows, columns = level.depths.shape
        _walk_level(coder, level, Neighbourhood(level.size, _slopes(means[:, :rows, :columns])))
        if level is not levels[-1]:
            means = render_means(level, means, _STEP)


def _walk_level(coder: _Writing | _Reading, level: Level, known: Neighbourhood) -> None:
    size, area = level.size, level.depths[0].size
    going, diagonals = [~known.white, known.white.copy()], np.add(*frequencies(size))
    for diagonal, white in itertools.product(range(1, 2 * size - 1), (0, 1)):
        left, vectors = np.flatnonzero(going[white]), np.flatnonzero(diagonals == diagonal)
        for start in range(0, len(left), _RUN):
            checkpoints.reach()
            tiles = left[start : start + _RUN]
            sources = known.sources(tiles)
            contexts = known.flag_contexts(sources, diagonal, white)
            going[white][tiles] = alive = coder.flags(contexts, level, tiles, diagonal)
            known.end(sources[~alive, 0])
            if alive.any():
                tiles, sources = tiles[alive], sources[alive]
                where = (tiles + tiles // area * (size**2 - 1) * area)[:, None] + vectors * area
                contexts = known.weight_contexts(sources, diagonal, white)
                known.record(sources[:, 0], coder.weights(contexts, level.weights, where))


def _slopes(means: Floats) -> Longs:
    """How far each mean is from the two beside it, and from the two above and below, in steps."""
    rim = np.pad(means.astype(np.int64), ((0, 0), (1, 1), (1, 1)), "edge")
    across, down = np.abs(np.diff(rim[:, 1:-1], axis=2)), np.abs(np.diff(rim[:, :, 1:-1], axis=1))
    sums: Longs = np.stack([across[..., 1:] + across[..., :-1], down[:, 1:] + down[:, :-1]], -1)
    return sums // int(_STEP)
