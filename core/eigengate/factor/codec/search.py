"""Find the quantizer's step that just keeps a promise, by trying steps on the real picture."""

import math
from collections.abc import Callable
from typing import Protocol, TypeVar

import numpy as np

from eigengate.factor.codec import checkpoints
from eigengate.factor.codec.container import MAX_STEP_CODE, QuantizedFactors, pack
from eigengate.factor.codec.decoder import render
from eigengate.factor.codec.exact import Pixels
from eigengate.factor.codec.limits import MAX_TOKENS
from eigengate.factor.codec.model import count_tokens

# Beyond this many samples, a try is slow enough to settle for a looser fit.
LARGE = 1 << 21

T = TypeVar("T")


class Source(Protocol):
    def quantize(self, step_code: int) -> QuantizedFactors: ...


def mean_squared_error(a: Pixels, b: Pixels) -> float:
    gaps = np.maximum(a, b) - np.minimum(a, b)
    return int(np.square(gaps, dtype=np.uint16).sum(dtype=np.uint64)) / a.size


def tokens(factors: QuantizedFactors) -> int:
    """A bound on the tokens to code: differences in the first layer can add one to a cell."""
    blocks = [block for pair in factors.planes for block in pair]
    return sum(count_tokens(block) + block[:1].size for block in blocks)


def code_of(step: float) -> int:
    return min(max(round(256 * math.log2(max(64 * step, 1))), 0), MAX_STEP_CODE)


def within_error(
    source: Source, pixels: Pixels, mse: float, start: int
) -> tuple[QuantizedFactors, float] | None:
    """The coarsest factors whose picture is within `mse` of `pixels`, and their error."""

    def attempt(code: int) -> tuple[float, tuple[QuantizedFactors, float]]:
        factors = source.quantize(code)
        error = mean_squared_error(render(factors), pixels)
        return error, (factors, error)

    return _search(attempt, mse, start, 1, 0.03 if pixels.size > LARGE else 0.006)


def within_bytes(
    source: Source, pixels: Pixels, size: float, start: int
) -> tuple[QuantizedFactors, bytes] | None:
    """The finest factors that pack into `size` bytes, and those bytes."""

    def attempt(code: int) -> tuple[float, tuple[QuantizedFactors, bytes]]:
        factors = source.quantize(code)
        # The limit on tokens is a second budget, put on the scale of the first.
        load = tokens(factors) / MAX_TOKENS
        data = pack(factors) if load <= 1 else b""
        return max(len(data), load * size), (factors, data)

    return _search(attempt, size, start, -1, 0.06 if pixels.size > LARGE else 0.015)


def _search(
    attempt: Callable[[int], tuple[float, T]], limit: float, code: int, sign: int, slack: float
) -> T | None:
    """A result whose cost is just within `limit`. Cost rises with the code if `sign` is 1.

    The secant method on the cost's logarithm, kept inside a bracket that shrinks with each try.
    """
    low, high = 0, MAX_STEP_CODE
    best, last, slope, tries = None, None, sign / 230, 0
    while low <= high:
        checkpoints.reach()
        cost, result = attempt(code)
        tries += 1
        if cost <= limit:
            best = result
            if cost > limit * (1 - slack):
                break
        if (cost <= limit) == (sign > 0):
            low = code + 1
        else:
            high = code - 1
        if best is not None and high - low < 200 * slack:
            break
        # An exact picture says nothing of how far the limit is, so move on by a fixed amount.
        miss = math.log(cost / (limit * (1 - slack / 2) + 1e-6)) if cost else -1.0
        if last and miss != last[1]:
            slope = sign * max(sign * (miss - last[1]) / (code - last[0]), 1e-4)
        last = code, miss
        code -= round(min(max(miss / slope, -512), 512))
        if tries > 6 or not low - 1 <= code <= high + 1:
            code = (low + high) // 2
        code = min(max(code, low), high)
    return best
