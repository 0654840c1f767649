"""The thesis's factorization: each plane as a whole is W @ H.

Both vectors of a component are scaled to the component's norm, so that one step suits them all,
and are stored as the DCT of their segments.
"""

import numpy as np

from eigengate.factor.codec import checkpoints
from eigengate.factor.codec.blocks import SEGMENT, Layout, QuantizedFactors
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

_ROUNDING = 0.42


class WholeFactors:
    """One (W, H) for each plane, ready to be quantized at any step."""

    def __init__(self, layout: Layout, pairs: list[tuple[Floats, Floats]]) -> None:
        self._layout, self._pairs = layout, pairs
        self._spectra = []
        for W, H in pairs:
            w, h = np.linalg.norm(W, axis=0), np.linalg.norm(H, axis=1)
            order = np.argsort(-w * h)
            self._spectra.append((_spectrum((W * h).T[order]), _spectrum((H.T * w).T[order])))

    def unquantized(self) -> Pixels:
        return np.dstack([to_pixels(W @ H) for W, H in self._pairs])

    def quantize(self, step_code: int) -> QuantizedFactors:
        step, (W, H) = step_size(step_code), self._pairs[0]
        planes = [(_round(left / step), _round(right / step)) for left, right in self._spectra]
        return QuantizedFactors(self._layout, len(W), H.shape[1], step_code, planes)


def render_whole(factors: QuantizedFactors) -> Pixels:
    planes = []
    for left, right in factors.planes:
        checkpoints.reach()
        Wt, H = _vectors(left, factors.height, factors), _vectors(right, factors.width, factors)
        # A cumulative sum adds in a fixed order.
        norms = np.sqrt(np.cumsum(Wt * Wt, axis=1)[:, -1:])
        plane = product(np.rint(Wt * ONE / np.maximum(norms, 1 / ONE)).T, np.rint(H * 256))
        plane /= 256 * ONE
        planes.append(to_pixels(plane))
    return np.dstack(planes)


def _spectrum(vectors: Floats) -> Floats:
    """rank x length to frequency x rank x segment."""
    padded = np.pad(vectors, ((0, 0), (0, -vectors.shape[1] % SEGMENT)), "symmetric")
    segments = padded.reshape(len(padded), padded.shape[1] // SEGMENT, SEGMENT)
    return np.ascontiguousarray(np.moveaxis(segments @ (cosines(SEGMENT).T / ONE), 2, 0))


def _round(values: Floats) -> Integers:
    levels: Integers = np.copysign(np.floor(np.abs(values) + _ROUNDING), values).astype(np.int32)
    return levels


def _vectors(block: Integers, length: int, factors: QuantizedFactors) -> Floats:
    _, rank, segments = block.shape
    samples = product(cosines(SEGMENT).T, block.reshape(SEGMENT, rank * segments).astype(float))
    vectors = samples.T.reshape(rank, segments * SEGMENT)[:, :length]
    vectors = vectors * (step_size(factors.step_code) / ONE)
    return np.maximum(vectors, 0) if factors.layout is Layout.WHOLE_NON_NEGATIVE else vectors
