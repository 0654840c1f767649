"""Factorize a picture's overlapping tiles, and quantize the weights."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eigengate.factor.codec import checkpoints
from eigengate.factor.codec.exact import ONE, Floats, Pixels, Singles, cosines, step_size
from eigengate.factor.codec.lapping import frequencies, sharpen, squares_of, tile_cosines
from eigengate.factor.codec.pyramid import TILE, Level, Pyramid, colour_basis, grids
from eigengate.factor.codec.rotations import Rotation, jacobi, rotated
from eigengate.factor.codec.search import Estimate
from eigengate.factor.codec.streams import Longs

# A step of 1/8 is already lossless, and a finer one would overflow the largest token.
_FINEST_CODE = 3 * 256
# Rounding leans towards zero, and a bit is worth this much squared error, in steps.
_ROUNDING = 0.41
_BIT = 0.12
# Roughly the bits of any weight that is coded, and what more a weight takes if it is not 0.
_WEIGHT_BITS, _NONZERO_BITS = 0.5, 3
# The SVD is done when no two vectors' weights correlate by more than this.
_TOLERANCE = 0.25
# Energy below this, in squared steps, is rounded away, so it need not be decorrelated.
_FLOOR = 0.02
# A weight of k steps takes about log2(1 + k times this) bits, with the zeros around it.
_SPREAD = 20
_OVERSHOOT = 0.25
_SAMPLE = 4096
_BAND = 2048


class TileSVD:
    """A picture's singular vectors and weights, fitted for about `step_code` but good for any."""

    def __init__(self, pixels: Pixels, step_code: int) -> None:
        self._height, self._width, count = pixels.shape
        squares, step = squares_of(np.moveaxis(pixels, 2, 0), TILE), step_size(step_code)
        sample = _sample(squares)
        opponents = (cosines(count) / ONE).astype(np.float32) @ sample.reshape(count, -1)
        self._colours = _singular_vectors(opponents, step)
        colours = colour_basis(count, self._colours).T.astype(np.float32)
        self._vectors = [
            [Rotation(i + 1, j + 1, slope) for i, j, slope in _singular_vectors(plane, step)]
            for plane in np.tensordot(colours, sample, 1)
        ]
        bases = [rotated(tile_cosines(TILE), rotations) for rotations in self._vectors]
        self._weights = [_weights(squares, partial(_centred, step=step), colours, bases)]
        for size, _, _ in grids(self._height, self._width)[-2::-1]:
            squares, same = squares_of(self._weights[0][:, 0], size), np.eye(count, dtype="f")
            self._weights.insert(0, _weights(squares, np.array, same, [tile_cosines(size)] * count))
        self._peaks = [_peaks(weights) for weights in self._weights]
        self._samples = [_scatter(weights) for weights in self._weights]

    def estimate(self, step_code: int) -> Estimate:
        """Roughly what a step gives, from a sample of the weights and without any rendering."""
        step, apex = step_size(step_code), self._weights[0][:, 0]
        error, bits, numbers = float(np.sum((apex - step * np.rint(apex / step)) ** 2)), 0.0, 0.0
        for weights, share in self._samples:
            busy, rounded, _ = _round(weights, len(weights) + 1, step)
            left = weights.copy()
            left[: len(rounded), busy] -= step * rounded
            error += float(np.vdot(left, left)) / share
            bits += float(np.log2(1 + _SPREAD * np.abs(rounded)).sum()) / share
            numbers += int(np.count_nonzero(rounded)) / share
        return Estimate(error / self._weights[-1].size, bits / 8, numbers)

    def quantize(self, step_code: int) -> Pyramid:
        step_code = max(step_code, _FINEST_CODE)
        step = step_size(step_code)
        apex = np.rint(self._weights[0][:, 0, 0, 0] / step).astype(np.int32)
        levels = [_quantize(*level, step) for level in zip(self._weights, self._peaks, strict=True)]
        size = self._height, self._width
        return Pyramid(*size, step_code, self._colours, self._vectors, apex, levels)


def _sample(squares: NDArray[np.generic]) -> Singles:
    """The weights on the cosines, means left out, of some rows of tiles: channels x 63 x tiles."""
    rows, columns = squares.shape[3] - 1, squares.shape[4] - 1
    stride = -(-rows * columns // _SAMPLE)
    pairs = [squares[:, :, :, top : top + 2] for top in range(min(stride, rows) // 2, rows, stride)]
    parts = [squares] if stride == 1 else pairs
    tiles = [
        np.hstack([sharpen(part[c].astype("f")).reshape(TILE**2, -1) for part in parts])
        for c in range(len(squares))
    ]
    weights: Singles = np.linalg.inv(tile_cosines(TILE) / ONE)[1:].astype("f") @ np.array(tiles)
    return weights


def _scatter(weights: Singles) -> tuple[Singles, float]:
    """Tiles from all over a level's planes, means left out, and their share of all its tiles."""
    count, area, rows, columns = weights.shape
    tiles = weights.reshape(count, area, -1)[:, 1:]
    if rows * columns > _SAMPLE:
        # Multiples of the golden ratio spread evenly, and fall in with no pattern of the picture.
        spread = np.sort(np.arange(_SAMPLE) * (5**0.5 - 1) / 2 % 1)
        tiles = tiles[..., (spread * rows * columns).astype(int)]
    return np.hstack(list(tiles)), tiles.shape[2] / (rows * columns)


def _singular_vectors(X: Singles, step: float) -> list[Rotation]:
    """The rotations from the axes to the left singular vectors of X, as far as `step` can tell."""
    busy = X[:, np.abs(X).max(axis=0) > step / 2] / step
    tiles = max(busy.shape[1], 1)
    gram = (busy @ busy.T).astype(float) / tiles + _FLOOR * np.eye(len(X))
    # Among few tiles, a correlation within 3.5 standard errors is chance.
    return jacobi(gram, max(_TOLERANCE, 3.5 / tiles**0.5))


def _centred(pixels: Pixels, step: float) -> Singles:
    """Black and white are moved out of range, where the decoder clips their errors away."""
    centred = pixels.astype(np.float32)
    centred -= 128
    centred[pixels == 255] += _OVERSHOOT * step
    centred[pixels == 0] -= _OVERSHOOT * step
    return centred


def _weights(
    squares: NDArray[np.generic],
    to_floats: Callable[[NDArray[Any]], Singles],
    colours: Singles,
    bases: list[Floats],
) -> Singles:
    """Each tile's weights on its plane's basis: planes x vectors x rows x columns."""
    count, size, _, rows, columns = squares.shape
    weights = np.empty((count, size**2, rows - 1, columns - 1), np.float32)
    duals = [np.linalg.inv(basis / ONE).astype(np.float32) for basis in bases]
    stride = max(_BAND // columns, 4)
    for top in range(0, rows - 1, stride):
        checkpoints.reach()
        band = to_floats(np.ascontiguousarray(squares[:, :, :, top : top + stride + 1]))
        for plane, dual, out in zip(np.tensordot(colours, band, 1), duals, weights, strict=True):
            out[:, top : top + stride] = np.tensordot(dual, sharpen(plane), 1)
    return weights


def _peaks(weights: Singles) -> Singles:
    """The largest weight on each vector in each band of tiles: planes x vectors x bands."""
    tiles = weights.reshape(*weights.shape[:2], -1)
    bands = (tiles[..., start : start + _BAND] for start in range(0, tiles.shape[2], _BAND))
    return np.dstack([np.abs(band).max(axis=2) for band in bands])


def _quantize(weights: Singles, peaks: Singles, step: float) -> Level:
    count, area, rows, columns = weights.shape
    levels = np.zeros((count, area, rows * columns), np.int32)
    depths = np.zeros((count, rows * columns), np.uint8)
    for p, plane in enumerate(weights.reshape(count, area, -1)):
        for start in range(0, rows * columns, _BAND):
            checkpoints.reach()
            rank = np.flatnonzero(peaks[p, :, start // _BAND] > step / 2).max(initial=1) + 1
            busy, rounded, last = _round(plane[1:rank, start : start + _BAND], area, step)
            levels[p, 1 : len(rounded) + 1][:, start + busy] = rounded
            depths[p, start + busy] = last
    return Level(levels.reshape(weights.shape), depths.reshape(count, rows, columns))


def _round(weights: Singles, area: int, step: float) -> tuple[Longs, Singles, Longs]:
    """Round, then cut each tile at the depth beyond which the bits outweigh the gain.

    Returns the tiles that have a large weight, their first few rounded weights, and their depths.
    """
    large = np.abs(weights) >= (1 - _ROUNDING) * step
    busy = np.flatnonzero(large.any(axis=0))
    rank = np.flatnonzero(large.any(axis=1)).max(initial=0) + 1
    values = weights[:rank].take(busy, axis=1) / np.float32(step)
    sizes = np.abs(values)
    rounded = np.floor(sizes + _ROUNDING)
    # The cap keeps a large gain from swallowing the small ones in a float32 sum.
    gains = np.minimum(rounded * (2 * sizes - rounded), 1000)
    gains -= _BIT * (_WEIGHT_BITS + _NONZERO_BITS * np.minimum(rounded, 1))
    diagonals = np.add(*frequencies(math.isqrt(area)))[1 : rank + 1]
    within = (np.arange(diagonals[-1] + 1)[:, None] >= diagonals).astype(np.float32)
    depths = (within @ gains).argmax(axis=0)
    rounded *= diagonals[:, None] <= depths
    return busy, np.copysign(rounded, values), depths
