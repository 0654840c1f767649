"""Overlapping tiles, by a filter across their edges (Tran, Liang and Tu, 2003).

The encoder sharpens each square that is centred on a corner of four tiles. The decoder undoes that,
which spreads every tile smoothly over half of each neighbour, so no edges show.
"""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from eigengate.factor.codec.exact import ONE, Floats, Singles, cosines

# In 64ths: what the decoder makes of the differences between samples that face each other across
# an edge, nearest first. They maximize the coding gain when neighbours correlate by 0.95.
_DIFFERENCES = {
    4: [[45, -25], [8, 44]],
    8: [[45, -37, 6, -4], [25, 37, -30, -3], [3, 16, 46, -19], [1, 0, 5, 52]],
}
# In 64ths: the gain that gives each cosine unit length once it is smoothed.
_GAINS = {4: [77, 76, 68, 69], 8: [76, 76, 69, 69, 67, 67, 65, 66]}
# A mean has a gain of its own, since the errors of neighbouring means tend to add up.
_MEAN_GAIN = 80


@cache
def frequencies(size: int) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The pairs (f, g) of a tile's vertical and horizontal frequencies, by f + g and then f."""
    f, g = np.divmod(np.arange(size**2), size)
    order = np.argsort(f + g, kind="stable")
    return f[order], g[order]


@cache
def tile_cosines(size: int) -> Floats:
    """The 2-D cosines times ONE, one a column, in the order of `frequencies`."""
    f, g = frequencies(size)
    line = cosines(size) * np.array(_GAINS[size])[:, None] / 64
    table: Floats = np.rint(np.kron(line, line) / ONE)[f * size + g].T
    table[:, 0] = _MEAN_GAIN * ONE / (64 * size)
    return table


@cache
def _smoothing(size: int) -> Floats:
    """The decoder's filter, in exact 128ths, for the samples on a line across an edge."""
    V, same = np.array(_DIFFERENCES[size], float), 64 * np.eye(size // 2)
    near, far = same + V, same - V
    line: Floats = np.block([[near[::-1, ::-1], far[::-1]], [far[:, ::-1], near]]) / 128
    return line


@cache
def _sharpening(size: int) -> Singles:
    line = np.linalg.inv(_smoothing(size))
    return np.kron(line, line).astype(np.float32)


def squares_of(planes: NDArray[np.generic], size: int) -> NDArray[np.generic]:
    """planes x H x W to planes x size x size x (rows + 1) x (columns + 1), mirrored at the rim."""
    count, height, width = planes.shape
    half = size // 2
    padded = np.pad(
        planes, ((0, 0), (half, -height % size + half), (half, -width % size + half)), "edge"
    )
    for lines in padded.swapaxes(0, 1), padded.swapaxes(0, 2):
        lines[:half], lines[-half:] = (
            lines[size - 1 : half - 1 : -1],
            lines[-half - 1 : -size - 1 : -1],
        )
    return padded.reshape(count, -1, size, padded.shape[2] // size, size).transpose(0, 2, 4, 1, 3)


def sharpen(squares: Singles) -> Singles:
    """One plane's squares to its tiles, size² x rows x columns."""
    size, _, rows, columns = squares.shape
    half = size // 2
    squares = (_sharpening(size) @ squares.reshape(size**2, -1)).reshape(squares.shape)
    tiles = np.empty((size, size, rows - 1, columns - 1), np.float32)
    tiles[:half, :half] = squares[half:, half:, :-1, :-1]
    tiles[:half, half:] = squares[half:, :half, :-1, 1:]
    tiles[half:, :half] = squares[:half, half:, 1:, :-1]
    tiles[half:, half:] = squares[:half, :half, 1:, 1:]
    return tiles.reshape(size**2, rows - 1, columns - 1)


def smooth(tiles: Floats, top: bool, bottom: bool, single: bool) -> NDArray[np.floating]:
    """One plane's tiles, size x size x rows x columns, to the squares between them.

    `top` and `bottom` add the squares on those rims of the plane, where the tiles are mirrored.
    Samples are rounded before each of the two passes, so that its sums are exact. With `single`
    they are also clipped to ±2^15, which makes them exact in float32.
    """
    size, _, rows, columns = tiles.shape
    half, kind = size // 2, np.float32 if single else np.float64
    squares: NDArray[np.floating] = np.empty((size, size, rows + 1, columns + 1), kind)
    np.rint(tiles[:half, :half], out=squares[half:, half:, :-1, :-1])
    np.rint(tiles[:half, half:], out=squares[half:, :half, :-1, 1:])
    np.rint(tiles[half:, :half], out=squares[:half, half:, 1:, :-1])
    np.rint(tiles[half:, half:], out=squares[:half, :half, 1:, 1:])
    squares[:, :half, :, 0] = squares[:, : half - 1 : -1, :, 0]
    squares[:, half:, :, -1] = squares[:, half - 1 :: -1, :, -1]
    squares[:half, :, 0] = squares[: half - 1 : -1, :, 0]
    squares[half:, :, -1] = squares[half - 1 :: -1, :, -1]
    if single:
        squares.clip(-(2**15), 2**15, out=squares)
    line, inside = _smoothing(size).astype(squares.dtype), squares[:, :, 1 - top : rows + bottom]
    across = line @ inside.reshape(size, size, -1)
    down: NDArray[np.floating] = line @ np.rint(across, out=across).reshape(size, -1)
    return down.reshape(inside.shape)
