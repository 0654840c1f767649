"""Arithmetic that gives the same bits on every machine.

Single IEEE operations are exactly specified, but BLAS adds in any order. So matrices are only
multiplied when they hold integers, and every partial sum fits in a float64.
"""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from eigengate.factor.codec.limits import damaged

Floats = NDArray[np.float64]
Singles = NDArray[np.float32]
Integers = NDArray[np.int32]
Pixels = NDArray[np.uint8]

# The fixed-point value of 1 in an orthonormal basis.
ONE = 2.0**20


def product(A: Floats, B: Floats) -> Floats:
    """A @ B without rounding, for matrices of integers."""
    check_product(A, B)
    return A @ B


def check_product(A: Floats, B: Floats) -> None:
    largest = np.maximum(B.max(axis=1, initial=0), -B.min(axis=1, initial=0))
    if np.abs(A).max(axis=0, initial=0) @ largest >= 2.0**53:
        raise damaged("the factors are out of range")


@cache
def cosines(n: int) -> Floats:
    """The orthonormal DCT-II times ONE, rounded; one frequency a row."""
    frequency, place = np.ogrid[:n, :n]
    scale = np.sqrt(np.where(frequency, 2, 1) / n)
    table: Floats = np.rint(ONE * scale * np.cos(np.pi * frequency * (place + 0.5) / n))
    return table


def step_size(code: int) -> float:
    """The quantizer's step, which starts at 1/64 and doubles every 256 codes."""
    return (256 + code % 256) * 2.0 ** (code // 256 - 14)


def to_pixels(plane: Floats) -> Pixels:
    """Round and clip to 8 bits, overwriting `plane`."""
    return np.clip(np.rint(plane, out=plane), 0, 255, out=plane).astype(np.uint8)
