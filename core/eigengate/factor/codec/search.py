"""Find the quantizer's step that just keeps a promise, by trying steps on the real picture."""

import math
from collections.abc import Callable
from typing import NamedTuple, Protocol, TypeVar

import numpy as np

from eigengate.factor.codec import checkpoints
from eigengate.factor.codec.container import MAX_STEP_CODE, Factors, pack
from eigengate.factor.codec.decoder import render
from eigengate.factor.codec.exact import Pixels
from eigengate.factor.codec.limits import MAX_TOKENS
from eigengate.factor.codec.pyramid import Pyramid

# Beyond this many samples, a try is slow enough to settle for a looser fit.
LARGE = 1 << 21

T = TypeVar("T")
F = TypeVar("F", bound=Factors)
F_co = TypeVar("F_co", bound=Factors, covariant=True)


class Estimate(NamedTuple):
    mse: float
    size: float
    nonzero: float


class Start(NamedTuple):
    """A first step to try. The cost should change by a factor of e over `reach` codes."""

    code: int
    reach: float = 230


class Source(Protocol[F_co]):
    def quantize(self, step_code: int) -> F_co: ...


def mean_squared_error(a: Pixels, b: Pixels) -> float:
    # Bands stay in the cache, and the squares of one row fit in 32 bits.
    total, stride = 0, max(2**18 // a[0].size, 1)
    for top in range(0, len(a), stride):
        x, y = a[top : top + stride], b[top : top + stride]
        gaps = (np.maximum(x, y) - np.minimum(x, y)).reshape(len(x), -1).astype(np.uint32)
        total += int(np.einsum("ij,ij->i", gaps, gaps).sum(dtype=np.uint64))
    return total / a.size


def numbers(factors: Factors) -> int:
    """How many numbers count against MAX_TOKENS. `max_rank` keeps whole planes within it."""
    if not isinstance(factors, Pyramid):
        return 0
    return len(factors.apex) + sum(int((level.ranks - 1).sum()) for level in factors.levels)


def code_of(step: float) -> int:
    return min(max(round(256 * math.log2(max(64 * step, 1))), 0), MAX_STEP_CODE)


def guess(cost: Callable[[int], float], limit: float, code: int, sign: int) -> Start:
    """Where a quick estimate of the cost meets `limit`. It rises with the code if `sign` is 1."""
    found = _search(lambda code: (cost(code), code), limit, Start(code), sign, 0.03)
    code = code if found is None else found
    below, above = cost(max(code - 48, 0)), cost(code + 48)
    change = sign * math.log(above / below) if below and above else 0
    return Start(code, 96 / change) if change > 0.03 else Start(code)


def within_error(
    source: Source[F], pixels: Pixels, mse: float, start: Start
) -> tuple[F, float] | None:
    """The coarsest factors whose picture is within `mse` of `pixels`, and their error."""

    def attempt(code: int) -> tuple[float, tuple[F, float]]:
        factors = source.quantize(code)
        error = mean_squared_error(render(factors), pixels)
        return error, (factors, error)

    return _search(attempt, mse, start, 1, 0.03 if pixels.size > LARGE else 0.006)


def within_bytes(
    source: Source[F], pixels: Pixels, size: float, start: Start
) -> tuple[F, bytes] | None:
    """The finest factors that pack into `size` bytes, and those bytes."""

    def attempt(code: int) -> tuple[float, tuple[F, bytes]]:
        factors = source.quantize(code)
        # The limit on tokens is a second budget, put on the scale of the first.
        load = numbers(factors) / MAX_TOKENS
        data = pack(factors) if load <= 1 else b""
        return max(len(data), load * size), (factors, data)

    return _search(attempt, size, start, -1, 0.06 if pixels.size > LARGE else 0.015)


def _search(
    attempt: Callable[[int], tuple[float, T]], limit: float, start: Start, sign: int, slack: float
) -> T | None:
    """A result whose cost is just within `limit`. Cost rises with the code if `sign` is 1.

    The secant method on the cost's logarithm, kept inside a bracket that shrinks with each try.
    """
    code, low, high = start.code, 0, MAX_STEP_CODE
    best, last, slope, tries = None, None, sign / start.reach, 0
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
