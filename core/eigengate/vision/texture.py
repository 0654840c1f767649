"""Texture features, which need no weights.

A face is described twice on a grid of cells, from the logarithm of its grey levels, in which
lighting is a sum that band-pass filters remove:

- *coarse*: pooled Gabor magnitudes and histograms of Gabor phase, which survive a turn of the head;
- *fine*: local contrast pixel by pixel, which survives harsh light but wants close alignment.

Each view runs from the top row of cells to the bottom, so it splits evenly into `BANDS`.
"""

from typing import Any

import cv2
import numpy as np
import scipy.fft
from numpy.typing import NDArray

from eigengate.vision.extractor import Vector
from eigengate.vision.pictures import Pixels

Array = NDArray[Any]

SHAPE = (72, 64)
BANDS = 4

_GRID = (8, 7)
_MARGIN = 4
_PADDED = (SHAPE[0] + 2 * _MARGIN, SHAPE[1] + 2 * _MARGIN)
_WAVELENGTHS = (3.0, 4.5, 7.0, 10.5)
_DIRECTIONS = 8
# A Gabor response is narrow in frequency, so its magnitude needs only this many samples a side.
_SUBBAND = 32
_PHASE_DIRECTIONS = 3
_PHASE_CODES = 4**_PHASE_DIRECTIONS
_PHASE_BLOCK = 4
_FINE_CELL = 6

_CELLS = _GRID[0] * _GRID[1]
CELL = len(_WAVELENGTHS) * _DIRECTIONS + _PHASE_CODES
"""The size of a coarse cell."""
VIEWS = (_CELLS * CELL, _CELLS * _FINE_CELL**2)
SIZE = sum(VIEWS)
CELLS_A_BAND = _CELLS // BANDS


def _gabor(wavelength: float, angle: float, width: float) -> Array:
    """The spectrum of a Gabor filter of zero mean, whose envelope is `width` wavelengths."""
    fy, fx = np.fft.fftfreq(_PADDED[0])[:, None], np.fft.fftfreq(_PADDED[1])
    y, x = np.sin(angle) / wavelength, np.cos(angle) / wavelength
    rate = -2 * (np.pi * width * wavelength) ** 2
    offset = np.exp(rate * (x**2 + y**2 + fx**2 + fy**2))
    return np.asarray(np.exp(rate * ((fx - x) ** 2 + (fy - y) ** 2)) - offset, np.float32)


def _subbands() -> tuple[Array, Array]:
    """For each filter, the places of the frequencies around its peak, and its gains there."""
    places, gains = [], []
    window = np.arange(_SUBBAND) - _SUBBAND // 2
    for wavelength in _WAVELENGTHS:
        for angle in np.arange(_DIRECTIONS) * np.pi / _DIRECTIONS:
            rows = (window + round(np.sin(angle) / wavelength * _PADDED[0])) % _PADDED[0]
            columns = (window + round(np.cos(angle) / wavelength * _PADDED[1])) % _PADDED[1]
            places.append(rows[:, None] * _PADDED[1] + columns)
            gains.append(_gabor(wavelength, angle, 0.7).ravel()[places[-1]])
    return np.array(places), np.array(gains)


def _pooling(positions: Array, axis: int) -> Array:
    """(cells, samples) Gaussian weights for samples at these pixel positions along an axis."""
    cells = (positions + 0.5) / SHAPE[axis] * _GRID[axis]
    weights = np.exp(-2 * (cells - np.arange(0.5, _GRID[axis])[:, None]) ** 2)
    weights *= (cells >= 0) & (cells <= _GRID[axis])
    return np.asarray(weights / weights.sum(axis=1, keepdims=True), np.float32)


_PLACES, _GAINS = _subbands()
_SUBBAND_POOLS = [
    _pooling(np.arange(_SUBBAND) * _PADDED[axis] / _SUBBAND - _MARGIN, axis) for axis in (0, 1)
]
_PHASE_FILTERS = np.array(
    [_gabor(5, turn * np.pi / _PHASE_DIRECTIONS, 0.4) for turn in range(_PHASE_DIRECTIONS)]
)
_BLOCKS = (SHAPE[0] // _PHASE_BLOCK, SHAPE[1] // _PHASE_BLOCK)
_BLOCK_POOLS = [
    _pooling((np.arange(_BLOCKS[axis]) + 0.5) * _PHASE_BLOCK - 0.5, axis) for axis in (0, 1)
]
_BLOCK_OF = np.kron(
    np.arange(_BLOCKS[0] * _BLOCKS[1]).reshape(_BLOCKS), np.full((_PHASE_BLOCK,) * 2, _PHASE_CODES)
)
_BITS = (1 << np.arange(2 * _PHASE_DIRECTIONS, dtype=np.uint8)).reshape(2, -1, 1, 1)


def describe(chip: Pixels) -> Vector:
    """The features of a grey face of `SHAPE`."""
    levels = chip.astype(np.float32)
    log = np.log(levels + (0.05 * float(levels.mean()) + 1))
    log -= log.mean()
    padded = cv2.copyMakeBorder(log, _MARGIN, _MARGIN, _MARGIN, _MARGIN, cv2.BORDER_REFLECT_101)
    spectrum = scipy.fft.fft2(padded)
    coarse = np.concatenate([_even(_magnitudes(spectrum)), _even(_phases(spectrum))], axis=2)
    return np.concatenate([coarse.ravel(), _even(_contrast(log)).ravel()])


def _magnitudes(spectrum: Array) -> Array:
    responses = scipy.fft.ifft2(spectrum.take(_PLACES) * _GAINS, overwrite_x=True)
    sizes = np.abs(responses).reshape(len(_WAVELENGTHS), _DIRECTIONS, _SUBBAND, _SUBBAND)
    strength = np.sqrt(np.square(sizes).sum(axis=1, keepdims=True))
    sizes /= strength + (0.1 * strength.mean(axis=(2, 3), keepdims=True) + 1e-6)
    pooled: Array = np.sqrt(_SUBBAND_POOLS[0] @ sizes @ _SUBBAND_POOLS[1].T)
    return pooled.reshape(-1, *_GRID).transpose(1, 2, 0)


def _phases(spectrum: Array) -> Array:
    responses = scipy.fft.ifft2(spectrum * _PHASE_FILTERS, overwrite_x=True)
    inner = responses[:, _MARGIN:-_MARGIN, _MARGIN:-_MARGIN]
    codes = ((inner.real > 0) * _BITS[0] + (inner.imag > 0) * _BITS[1]).sum(axis=0, dtype=np.uint8)
    counts = np.bincount((_BLOCK_OF + codes).ravel(), minlength=np.prod(_BLOCKS) * _PHASE_CODES)
    rows = _BLOCK_POOLS[0] @ counts.astype(np.float32).reshape(_BLOCKS[0], -1)
    pooled: Array = np.sqrt(_BLOCK_POOLS[1] @ rows.reshape(_GRID[0], _BLOCKS[1], _PHASE_CODES))
    return pooled


def _contrast(log: Array) -> Array:
    detail = cv2.GaussianBlur(log, (0, 0), 0.7) - cv2.GaussianBlur(log, (0, 0), 2)
    nearby = np.sqrt(cv2.GaussianBlur(detail * detail, (0, 0), 3))
    relative = np.tanh(detail / (nearby + (0.1 * float(np.abs(detail).mean()) + 1e-6)))
    size = (_GRID[1] * _FINE_CELL, _GRID[0] * _FINE_CELL)
    small = cv2.resize(relative, size, interpolation=cv2.INTER_AREA)
    cells = small.reshape(_GRID[0], _FINE_CELL, _GRID[1], _FINE_CELL).transpose(0, 2, 1, 3)
    return cells.reshape(*_GRID, -1)


def _even(cells: Array) -> Array:
    """Each cell centred and at length 1, so that every part of the face has the same say."""
    centred = cells - cells.mean(axis=2, keepdims=True)
    even: Array = centred / np.sqrt(np.vecdot(centred, centred)[..., None] + np.float32(1e-12))
    return even
