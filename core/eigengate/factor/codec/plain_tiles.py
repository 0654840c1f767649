"""Reads the tiles of format version 1, which do not overlap. Nothing writes them any more.

The left singular vectors are stored coarsely in DCT coordinates, and made orthonormal again here.
"""

import math

import numpy as np

from eigengate.factor.codec import checkpoints
from eigengate.factor.codec.blocks import QuantizedFactors
from eigengate.factor.codec.exact import (
    ONE,
    Floats,
    Integers,
    Pixels,
    cosines,
    product,
    step_size,
    to_pixels,
)
from eigengate.factor.codec.limits import damaged
from eigengate.factor.codec.pyramid import TILE

_ORDER = np.argsort(np.add.outer(np.arange(TILE), np.arange(TILE)).ravel(), kind="stable")
# One 2-D cosine a column, from low frequencies to high.
_DCT = np.rint(np.kron(cosines(TILE), cosines(TILE)) / ONE)[_ORDER].T
# Rows are brightness and two colour differences. It is orthonormal, so errors keep their size.
_COLOURS = {1: np.ones((1, 1)), 3: cosines(3) / ONE}
_BAND = 2048


def render_plain_tiles(factors: QuantizedFactors) -> Pixels:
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
