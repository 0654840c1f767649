"""Gabor magnitudes and phases, pooled on a grid of cells."""

from typing import Any

import cv2
import numpy as np
import scipy.fft
from numpy.typing import NDArray

Array = NDArray[Any]


class GaborBank:
    """For pictures of one `shape`. A cell gets 32 magnitudes, and a histogram of 64 phase codes.

    The magnitudes are those of four wavelengths in eight directions. A response is narrow in
    frequency, so only a `window` of frequencies a side around its peak is transformed back. A phase
    code gives the quadrant of the response in each of three directions, and is counted in blocks of
    `block` pixels a side.
    """

    def __init__(
        self,
        shape: tuple[int, int],
        grid: tuple[int, int],
        margin: int = 4,
        window: int = 32,
        block: int = 4,
    ) -> None:
        self._shape, self._grid, self._margin = shape, grid, margin
        self._padded = height, width = shape[0] + 2 * margin, shape[1] + 2 * margin
        offsets, places, gains = np.arange(window) - window // 2, [], []
        for wavelength in (3.0, 4.5, 7.0, 10.5):
            angles = np.arange(8) * np.pi / 8
            rows = (offsets + np.rint(np.sin(angles) / wavelength * height)[:, None]) % height
            columns = (offsets + np.rint(np.cos(angles) / wavelength * width)[:, None]) % width
            places.append((rows[:, :, None] * width + columns[:, None]).astype(np.intp))
            filters = (self._filter(wavelength, angle, 0.7) for angle in angles)
            gains.append([one.take(at) for one, at in zip(filters, places[-1], strict=True)])
        self._places, self._gains = np.array(places), np.array(gains)
        self._window_pools = [
            self._pooling(np.arange(window) * self._padded[axis] / window - margin, axis)
            for axis in (0, 1)
        ]
        self._phase_filters = np.array([self._filter(5, n * np.pi / 3, 0.4) for n in range(3)])
        self._bits = (1 << np.arange(6, dtype=np.uint8)).reshape(2, -1, 1, 1)
        blocks = shape[0] // block, shape[1] // block
        self._bins = (*blocks, 1 << self._bits.size)
        self._first_bin = np.kron(
            np.arange(blocks[0] * blocks[1]).reshape(blocks), np.full((block, block), self._bins[2])
        )
        self._block_pools = [
            self._pooling((np.arange(blocks[axis]) + 0.5) * block - 0.5, axis) for axis in (0, 1)
        ]

    def cells(self, picture: Array) -> tuple[Array, Array]:
        """The magnitudes (rows, columns, 32) and the phases (rows, columns, 64)."""
        margin = self._margin
        padded = cv2.copyMakeBorder(picture, margin, margin, margin, margin, cv2.BORDER_REFLECT_101)
        spectrum = scipy.fft.fft2(padded)
        return self._magnitudes(spectrum), self._phases(spectrum)

    def _magnitudes(self, spectrum: Array) -> Array:
        sizes = np.abs(scipy.fft.ifft2(spectrum.take(self._places) * self._gains, overwrite_x=True))
        strength = np.sqrt(np.square(sizes).sum(axis=1, keepdims=True))
        sizes /= strength + (0.1 * strength.mean(axis=(2, 3), keepdims=True) + 1e-6)
        pooled: Array = np.sqrt(self._window_pools[0] @ sizes @ self._window_pools[1].T)
        return pooled.reshape(-1, *self._grid).transpose(1, 2, 0)

    def _phases(self, spectrum: Array) -> Array:
        responses = scipy.fft.ifft2(spectrum * self._phase_filters, overwrite_x=True)
        inner = responses[:, self._margin : -self._margin, self._margin : -self._margin]
        signs = (inner.real > 0) * self._bits[0] + (inner.imag > 0) * self._bits[1]
        bins = self._first_bin + signs.sum(axis=0, dtype=np.uint8)
        counts = np.bincount(bins.ravel(), minlength=np.prod(self._bins)).astype(np.float32)
        rows = self._block_pools[0] @ counts.reshape(self._bins[0], -1)
        pooled: Array = np.sqrt(self._block_pools[1] @ rows.reshape(-1, *self._bins[1:]))
        return pooled

    def _filter(self, wavelength: float, angle: float, width: float) -> Array:
        """The spectrum of a Gabor filter of zero mean, whose envelope is `width` wavelengths."""
        fy, fx = np.fft.fftfreq(self._padded[0])[:, None], np.fft.fftfreq(self._padded[1])
        y, x = np.sin(angle) / wavelength, np.cos(angle) / wavelength
        rate = -2 * (np.pi * width * wavelength) ** 2
        offset = np.exp(rate * (x**2 + y**2 + fx**2 + fy**2))
        return np.asarray(np.exp(rate * ((fx - x) ** 2 + (fy - y) ** 2)) - offset, np.float32)

    def _pooling(self, positions: Array, axis: int) -> Array:
        """(cells, samples) Gaussian weights for samples at these pixel positions along an axis."""
        count = self._grid[axis]
        cells = (positions + 0.5) / self._shape[axis] * count
        weights = np.exp(-2 * (cells - np.arange(0.5, count)[:, None]) ** 2)
        weights *= (cells >= 0) & (cells <= count)
        return np.asarray(weights / weights.sum(axis=1, keepdims=True), np.float32)
