"""A picture as factors of overlapping tiles, and the pixels that they stand for.

Each plane is a matrix with an 8 × 8 tile in each column. The weights on its first vector, the
tiles' means, are a smaller picture. That is stored in 4 × 4 tiles, and so on down to one number.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from eigengate.factor.codec import checkpoints
from eigengate.factor.codec.exact import (
    ONE,
    Floats,
    Integers,
    Pixels,
    check_product,
    cosines,
    step_size,
)
from eigengate.factor.codec.lapping import frequencies, smooth, tile_cosines
from eigengate.factor.codec.rotations import Rotation, rotated

TILE = 8
_MEANS_TILE = 4
# Samples are integers in 32nds of a grey level.
_FINE = 32
_BAND = 2048


@dataclass(frozen=True)
class Level:
    """Quantized weights, planes x vectors x rows x columns. Those of vector 0 are not used.

    A tile's depth is the last diagonal f + g on which it has a weight other than 0.
    """

    weights: Integers
    depths: NDArray[np.uint8]

    @property
    def size(self) -> int:
        return math.isqrt(self.weights.shape[1])

    @property
    def ranks(self) -> Integers:
        """How many vectors each tile uses, the mean included."""
        f, g = frequencies(self.size)
        ranks: Integers = np.cumsum(np.bincount(f + g), dtype=np.int32)[self.depths]
        return ranks


@dataclass(frozen=True)
class Pyramid:
    """`apex` is the last mean of each plane, and `levels` go from there to the picture's tiles."""

    height: int
    width: int
    step_code: int
    colours: list[Rotation]
    vectors: list[list[Rotation]]
    apex: Integers
    levels: list[Level]


def grids(height: int, width: int) -> list[tuple[int, int, int]]:
    """The tile size, rows and columns of each level, the picture's own tiles last."""
    found = [(TILE, -(-height // TILE), -(-width // TILE))]
    while found[-1][1:] != (1, 1):
        _, rows, columns = found[-1]
        found.append((_MEANS_TILE, -(-rows // _MEANS_TILE), -(-columns // _MEANS_TILE)))
    return found[::-1]


def colour_basis(count: int, rotations: list[Rotation]) -> Floats:
    """One column for each plane: brightness and two colour differences, before they are rotated."""
    return rotated(cosines(count).T, rotations) / ONE


def render_pyramid(pyramid: Pyramid) -> Pixels:
    count, step = len(pyramid.apex), _FINE * step_size(pyramid.step_code)
    means = np.rint(pyramid.apex * step).reshape(count, 1, 1)
    for level in pyramid.levels[:-1]:
        means = render_means(level, means, step)
    level = pyramid.levels[-1]
    _, rows, columns = level.depths.shape
    bases = [rotated(tile_cosines(TILE), rotations) for rotations in pyramid.vectors]
    pixels = np.empty((rows + 1, TILE, columns + 1, TILE, count), np.uint8)
    colours = colour_basis(count, pyramid.colours)
    for channel, band, squares in _bands(level, means, step, bases, colours):
        squares *= 1 / _FINE
        np.rint(squares, out=squares)
        squares += 128
        samples = squares.clip(0, 255, out=squares).astype(np.uint8)
        pixels[band, ..., channel] = samples.transpose(2, 0, 3, 1)
    picture = pixels.reshape((rows + 1) * TILE, -1, count)[TILE // 2 :, TILE // 2 :]
    return picture[: pyramid.height, : pyramid.width]


def render_means(level: Level, means: Floats, step: float) -> Floats:
    """The means of the next level's tiles, with some to spare, from this level and its means."""
    size, (count, rows, columns) = level.size, level.depths.shape
    planes = np.empty((count, rows + 1, size, columns + 1, size))
    for p, band, squares in _bands(level, means, step, [tile_cosines(size)] * count, np.eye(count)):
        planes[p, band] = np.rint(squares).transpose(2, 0, 3, 1)
    return planes.reshape(count, (rows + 1) * size, -1)[:, size // 2 :, size // 2 :]


def _bands(
    level: Level, means: Floats, step: float, bases: list[Floats], colours: Floats
) -> Iterator[tuple[int, slice, NDArray[np.floating]]]:
    """A channel, a few rows of squares, and their samples: size x size x rows x columns."""
    size, (count, rows, columns), all_ranks = level.size, level.depths.shape, level.ranks
    # With the colours folded into the bases, one product gives every channel.
    mixed = [
        np.rint(np.multiply.outer(colours[:, p], basis)).reshape(-1, size**2)
        for p, basis in enumerate(bases)
    ]
    stride = max(_BAND // columns, 4)
    for top in range(0, rows, stride):
        checkpoints.reach()
        band = slice(max(top - 1, 0), min(top + stride, rows))
        ranks = all_ranks[:, band].max(axis=(1, 2))
        weights = np.concatenate([level.weights[p, :k, band] for p, k in enumerate(ranks)]) * step
        weights[np.cumsum(ranks) - ranks] = means[:, band, :columns]
        basis = np.hstack([vectors[:, :k] for vectors, k in zip(mixed, ranks, strict=True)])
        weights = np.rint(weights, out=weights).reshape(len(weights), -1)
        check_product(basis, weights)
        last = band.stop == rows
        for channel, part in enumerate(basis.reshape(count, size**2, -1) / ONE):
            tiles = (part @ weights).reshape(size, size, -1, columns)
            yield channel, slice(top, band.stop + last), smooth(tiles, top == 0, last, size == TILE)
