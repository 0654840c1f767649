"""The SVD of the matrix of tiles: each 8 × 8 tile of a plane is a column.

The left singular vectors are stored coarsely in DCT coordinates, where they are sparse, and made
orthonormal again on both sides. So their rounding costs some compaction but adds no error.
"""

import math

import numpy as np
from numpy.typing import NDArray

from eigengate.factor.codec import checkpoints
from eigengate.factor.codec.container import TILE, Layout, QuantizedFactors, step_size
from eigengate.factor.codec.exact import ONE, Floats, Integers, Pixels, cosines, product, to_pixels
from eigengate.factor.codec.limits import damaged

Singles = NDArray[np.float32]

_AREA = TILE**2
_ORDER = np.argsort(np.add.outer(np.arange(TILE), np.arange(TILE)).ravel(), kind="stable")
# One 2-D cosine a column, from low frequencies to high.
_DCT = np.rint(np.kron(cosines(TILE), cosines(TILE)) / ONE)[_ORDER].T
# Rows are brightness and two colour differences. It is orthonormal, so errors keep their size.
_COLOURS = {1: np.ones((1, 1)), 3: cosines(3) / ONE}
# Rounding leans towards zero, and a bit is worth this much squared error, in steps.
_ROUNDING = 0.42
_BIT = 0.13
_BAND = 2048


class TileSVD:
    """A picture's singular vectors and weights, ready to be quantized at any step."""

    def __init__(self, pixels: Pixels) -> None:
        self._height, self._width, count = pixels.shape
        padded = np.pad(
            pixels, ((0, -self._height % TILE), (0, -self._width % TILE), (0, 0)), "edge"
        )
        self._grid = len(padded) // TILE, padded.shape[1] // TILE
        tiles = padded.reshape(self._grid[0], TILE, -1, TILE, count).transpose(4, 1, 3, 0, 2)
        samples = tiles.reshape(count, -1)
        self._planes = [_factorize(_plane(samples, mix)) for mix in _COLOURS[count]]

    def quantize(self, step_code: int) -> QuantizedFactors:
        step, planes = step_size(step_code), []
        for vectors, weights, peaks in self._planes:
            checkpoints.reach()
            depth = np.flatnonzero(peaks > (1 - _ROUNDING) * step).max(initial=0) + 1
            levels = np.empty((depth, weights.shape[1]), np.int32)
            for start in range(0, weights.shape[1], _BAND):
                band = np.s_[:depth, start : start + _BAND]
                levels[band] = _quantize(weights[band] / np.float32(step))
            rank = np.flatnonzero(levels.any(axis=1)).max(initial=0) + 1
            planes.append((vectors[:, :rank, None], levels[:rank].reshape(rank, *self._grid)))
        return QuantizedFactors(Layout.TILES, self._height, self._width, step_code, planes)


def render_tiles(factors: QuantizedFactors) -> Pixels:
    count, (_, rows, columns) = len(factors.planes), factors.planes[0][1].shape
    bases = [np.rint(product(_DCT, _orthonormal(left[..., 0])) / ONE) for left, _ in factors.planes]
    # With the colours folded into the basis, one product gives every channel.
    mixed = [
        np.kron(basis, mix[:, None]) for basis, mix in zip(bases, _COLOURS[count], strict=True)
    ]
    basis = np.rint(np.hstack(mixed))
    pixels = np.empty((rows, TILE, columns, TILE * count), np.uint8)
    stride = max(_BAND // columns, 1)
    for top in range(0, rows, stride):
        checkpoints.reach()
        levels = np.concatenate([right[:, top : top + stride] for _, right in factors.planes])
        band = product(basis, levels.reshape(len(levels), levels.shape[1] * columns).astype(float))
        band *= step_size(factors.step_code) / ONE
        band += 128
        tiles = to_pixels(band).reshape(TILE, TILE * count, -1, columns)
        pixels[top : top + stride] = tiles.transpose(2, 0, 3, 1)
    return pixels.reshape(rows * TILE, -1, count)[: factors.height, : factors.width]


def _plane(samples: Pixels, mix: Floats) -> Singles:
    """One mix of the centred channels, with a tile in each column."""
    checkpoints.reach()
    plane, band = np.empty(samples.shape[1], np.float32), _AREA * _BAND
    for start in range(0, len(plane), band):
        centred = samples[:, start : start + band].astype(np.float32) - 128
        plane[start : start + band] = mix.astype(np.float32) @ centred
    return plane.reshape(_AREA, -1)


def _factorize(X: Singles) -> tuple[Integers, Singles, Singles]:
    """Rounded singular vectors in DCT coordinates, the tiles' weights on them, and their peaks."""
    dct = _DCT / ONE
    gram = dct.T @ (X @ X.T) @ dct
    # The more tiles share a vector, the more bits and iterations it is worth.
    precision = min(max(math.sqrt(X.shape[1]) / 12, 1), 32)
    vectors, basis = np.zeros((_AREA, _AREA), np.int32), np.zeros((_AREA, _AREA))
    free = np.eye(_AREA)
    gram += free * (1e-6 * np.trace(gram) + 1)
    for j in range(_AREA):
        # Power iteration on what the rounded vectors before this one have left unexplained.
        rest = free @ gram @ free
        v = rest[np.argmax(rest.diagonal())]
        for _ in range(round(precision)):
            v = rest @ (v / np.abs(v).max())
        v = free @ v
        # The first vector carries the brightness, where a small error is a large one.
        vectors[:, j] = np.rint(v * ((precision if j else 8 * precision) / np.abs(v).max()))
        basis[:, j] = _next_unit(basis[:, :j], vectors[:, j])
        free -= np.outer(basis[:, j], basis[:, j]) / ONE**2
    weights = (dct @ basis / ONE).T.astype(np.float32) @ X
    return vectors, weights, np.abs(weights).max(axis=1)


def _orthonormal(vectors: Integers) -> Floats:
    if np.abs(vectors).max(initial=0) > 256:
        raise damaged("a basis vector is out of range")
    basis = np.zeros(vectors.shape)
    for j, vector in enumerate(vectors.T):
        basis[:, j] = _next_unit(basis[:, :j], vector)
    return basis


def _next_unit(basis: Floats, vector: Integers) -> Floats:
    """Gram-Schmidt in fixed point, run twice. Unit lengths keep every sum below 2^53."""
    v = vector.astype(np.float64)
    for _ in range(2):
        v = np.rint(v * (ONE / math.sqrt(max(float(v @ v), 1))))
        v -= np.rint(basis @ np.rint(v @ basis / ONE) / ONE)
    if v @ v < ONE**2 / 4:
        raise damaged("the basis vectors are not independent")
    return np.rint(v * (ONE / math.sqrt(v @ v)))


def _quantize(weights: Singles) -> Singles:
    """Round, then cut each tile at the rank beyond which the bits outweigh the gain."""
    sizes = np.abs(weights)
    levels = np.floor(sizes + _ROUNDING)
    gains = levels * (2 * sizes - levels) - _BIT * (0.7 + 3 * np.minimum(levels, 1))
    gains[0] = 0
    last = np.cumsum(gains, axis=0, dtype=np.float64).argmax(axis=0)
    levels *= np.arange(len(levels))[:, None] <= last
    levels[0] = np.rint(sizes[0])
    signed: Singles = np.copysign(levels, weights)
    return signed
