"""Predict a tile's next diagonal from what is known of the tile and of its neighbours.

A prediction is a sum of integers below 2^24, so it is exact in float32 in any order.
"""

import math
from functools import cache

import numpy as np

from eigengate.factor.codec.exact import Floats, Singles
from eigengate.factor.codec.model import BASES
from eigengate.factor.codec.streams import Longs

# The factors of the terms in `_flag_terms` and `_magnitude_terms`, fitted by maximum likelihood.
# There is a row for black and one for white tiles on diagonal 1, on diagonal 2, and on later ones.
_FLAG = np.array(
    [
        [22, 0, 5, 5, -12, 7, -22, -5, 6],
        [19, 0, -4, 4, 11, 14, -11, -28, 4],
        [22, 6, 92, 4, 3, 3, -20, -19, 9],
        [19, 2, 89, 7, 6, 11, -20, -17, 4],
        [23, 6, 102, 5, 2, 8, -14, -15, 0],
        [21, 7, 100, 6, 3, 9, -13, -14, -1],
    ]
)
_MAGNITUDE = np.array(
    [
        [13, 0, 4, 0, 0, 4, 58, 873],
        [13, 0, 28, 0, 14, 35, 33, 22],
        [61, 3, 15, 0, 0, 0, 15, 77],
        [40, 2, 33, 6, 11, 5, 15, 2],
        [68, 26, 18, 0, 1, 3, 17, 53],
        [59, 19, 18, 10, 6, 8, 20, 37],
    ]
)
CONTEXTS = 32
# A magnitude of 1 is predicted as this much, and contexts are a factor of √2 apart.
_UNIT = 3072
_SCALES = [math.isqrt(1 << (context + 10)) for context in range(CONTEXTS)]
_EDGES = np.array(_SCALES[1:], np.float32)
_CAP = 255


def _flag_prior() -> Longs:
    even = _SCALES[CONTEXTS // 2]
    ones = np.array([2**15 * scale // (scale + even) for scale in _SCALES])
    return np.stack([2**15 - ones, ones], axis=1)


def _weight_prior() -> Longs:
    """A law for each context that is nearly geometric, with a heavier tail."""
    tails = np.zeros((CONTEXTS, len(BASES) + 1), np.int64)
    tails[:, :2] = 2**14
    for row, scale in zip(tails, _SCALES, strict=True):
        mean, width = 6 * scale // 5, 4 * scale + _UNIT
        for token, base in enumerate(BASES[2:].tolist(), 2):
            beyond = (_UNIT + mean) * (width + _UNIT * (base - 1)) ** 4
            row[token] = 2**14 * mean * width**4 // beyond
    return -np.diff(tails)


FLAG_PRIOR, WEIGHT_PRIOR = _flag_prior(), _weight_prior()

# By a diagonal's total: 4 log2(1 + total), room for the one before, "goes on" and "is all zeros".
_SUMMARIES = np.array(
    [
        (((1 + total) ** 4).bit_length() - 1, 0, 8, 8 * (total == 0))
        for total in range(8 * _CAP + 1)
    ],
    np.uint8,
)


class Neighbourhood:
    """The magnitudes on the last two diagonals of each tile, which are 0 once it has ended."""

    def __init__(self, size: int, slopes: Longs) -> None:
        """`slopes`, planes x rows x columns x 2, stand in for a diagonal before the first."""
        count, rows, columns, _ = slopes.shape
        # Each plane lies in a frame of zeros, so that every tile has four neighbours.
        stride, area = columns + 1, (rows + 1) * (columns + 1)
        plane, row, column = np.ogrid[:count, :rows, :columns]
        self._size, self._area = size, area
        self._around = np.array([0, -1, 1, -stride, stride, 0])
        self._magnitudes = np.zeros((count * area + stride, 2 * size), np.uint8)
        self._summaries = np.zeros((count * area + stride, 4), np.uint8)
        self._places = (plane * area + (row + 1) * stride + column).ravel()
        self.white = ((plane > 0) + row + column).ravel() % 2 == 1
        self.record(self._places, slopes.reshape(-1, 2))

    def sources(self, tiles: Longs) -> Longs:
        """The place of each tile, then of those left, right, above, below and in plane 0."""
        places = self._places[tiles]
        sources: Longs = places[:, None] + self._around
        sources[:, 5] = places % self._area * (places >= self._area)
        return sources

    def flag_contexts(self, sources: Longs, diagonal: int, white: int) -> Longs:
        known = self._summaries.take(sources, axis=0).reshape(len(sources), -1)
        factors = _flag_factors(self._size, diagonal, white)
        odds: Longs = (known @ factors[:-1] + factors[-1]).astype(np.int64)
        return np.minimum(np.maximum((odds >> 5) + CONTEXTS // 2, 0), CONTEXTS - 1)

    def weight_contexts(self, sources: Longs, diagonal: int, white: int) -> Longs:
        known = self._magnitudes.take(sources, axis=0).reshape(len(sources), -1)
        factors = _magnitude_factors(self._size, diagonal, white)
        means: Singles = known @ factors[:-1] + factors[-1]
        return _EDGES.searchsorted(means, "right")

    def end(self, places: Longs) -> None:
        self._magnitudes[places] = self._summaries[places] = 0

    def record(self, places: Longs, values: Longs) -> None:
        size, width = self._size, values.shape[1]
        magnitudes = np.zeros((len(places), 2 * size), np.uint8)
        magnitudes[:, :width] = capped = np.minimum(np.abs(values), _CAP)
        magnitudes[:, size:] = self._magnitudes.take(places, axis=0)[:, :size]
        self._magnitudes[places] = magnitudes
        summaries = _SUMMARIES.take(capped @ np.ones(width, np.int64), axis=0)
        summaries[:, 1] = self._summaries[places, 0]
        self._summaries[places] = summaries


@cache
def span(size: int, diagonal: int) -> Longs:
    """The vertical frequencies f on a diagonal."""
    return np.arange(max(diagonal - size + 1, 0), min(diagonal, size - 1) + 1)


def _row(diagonal: int, white: int) -> int:
    return 2 * (min(diagonal, 3) - 1) + white


@cache
def _flag_factors(size: int, diagonal: int, white: int) -> Singles:
    factors: Singles = (_FLAG[_row(diagonal, white)] @ _flag_terms(size)).astype(np.float32)
    return factors


@cache
def _magnitude_factors(size: int, diagonal: int, white: int) -> Singles:
    terms = _magnitude_terms(size, diagonal, white)
    return np.tensordot(_MAGNITUDE[_row(diagonal, white)], terms, 1).astype(np.float32)


def _flag_terms(size: int) -> Floats:
    """Each term as a row that multiplies the six sources' summaries, and then a constant."""
    terms = np.zeros((7, 6, 4))
    terms[0, 0, 0] = terms[1, 0, 1] = terms[2, 0, 3] = 1
    terms[3, 1:5, 0] = terms[4, 1:5, 2] = terms[5, 5, 0] = terms[6, 5, 2] = 1
    rows = np.pad(terms.reshape(7, -1), ((0, 2), (0, 1)))
    rows[7:, -1] = 16, 16 * (size == 4)
    return rows


def _magnitude_terms(size: int, diagonal: int, white: int) -> Floats:
    """Likewise for the sources' magnitudes, with a column for each weight on the diagonal."""
    f = span(size, diagonal)
    terms = np.zeros((6, 6, 2, size, len(f)))
    own, own_older, near, older = (
        _under(size, diagonal - back, diagonal) for back in (1, 2, 1 - white, 2 - white)
    )
    terms[0, 0, 0], terms[1, 0, 1] = own, own_older
    terms[2, 1:5, 0], terms[3, 1:5, 1], terms[4, 5, 0] = near, older, near
    # An edge goes on into the neighbours that lie along it.
    terms[5, 1:3, 0], terms[5, 3:5, 0] = near * (2 * f > diagonal), near * (2 * f < diagonal)
    rows = np.pad(terms.reshape(6, -1, len(f)), ((0, 2), (0, 1), (0, 0)))
    rows[6, -1], rows[7, -1] = 12, 12 * (size == 4)
    return rows


def _under(size: int, source: int, diagonal: int) -> Floats:
    """For each (f, g) on `diagonal`, 12 times the mean over `source` at or below both f and g."""
    source = max(source, 1)
    gaps = span(size, diagonal) - span(size, source)[:, None]
    under = (gaps >= 0) & (gaps <= diagonal - source)
    return np.pad(12.0 * under / under.sum(axis=0), ((0, size - len(under)), (0, 0)))
