"""How well a face shows, judged from its grey chip of `texture.SHAPE` with no network."""

from functools import cached_property
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from eigengate.vision.errors import Flaw, PictureError
from eigengate.vision.extractor import LEAST_CLARITY
from eigengate.vision.face import Box
from eigengate.vision.pictures import Pixels

Array = NDArray[Any]

MIN_SIDE = 24
MIN_LIGHT = 24
MIN_DETAIL = 0.2

_INNER = (slice(16, 64), slice(10, 54))
_FLAT = 0.07
_BROW = (slice(0, 16), _INNER[1])
_EYES = (slice(18, 34), slice(8, 56))
_CHEEKS = (slice(38, 54), slice(12, 52))
# The inner face moved a pixel either way: across, down and along both diagonals.
_SIDES = [
    [np.s_[16 + down : 64 + down, 10 + right : 54 + right] for down, right in ((y, x), (-y, -x))]
    for y, x in ((0, 1), (1, 0), (1, 1), (1, -1))
]


class Chip:
    """A face's grey pixels, and what they say of its quality. NumPy's statistics would cost more
    than these few pixels do, so OpenCV takes them."""

    def __init__(self, pixels: Pixels) -> None:
        self.pixels = pixels

    def flaw(self, box: Box, *, needs_detail: bool) -> PictureError | None:
        """Why the face is too poor to compare at all. A doubtful one passes."""
        if max(box.width, box.height) < MIN_SIDE or min(box.width, box.height) < MIN_SIDE / 2:
            size = f"{box.width} × {box.height} pixels"
            return PictureError(Flaw.TOO_SMALL, f"the face has {size}; it needs {MIN_SIDE} a side")
        # One pixel in a hundred will do, since one lit cheek can be enough.
        if _share(self.pixels >= MIN_LIGHT) < 0.01:
            message = f"the face is too dark: 99% of it is below grey level {MIN_LIGHT} of 255"
            return PictureError(Flaw.TOO_DARK, f"{message}; use a better lit picture")
        if needs_detail and _mean(self._detail[_INNER]) < MIN_DETAIL:
            return PictureError(Flaw.TOO_BLURRED, "the face is too blurred; use a picture in focus")
        return None

    @cached_property
    def clarity(self) -> float:
        """From 1 down to `LEAST_CLARITY`, for a face that is blurred, grainy, half lit or hidden.

        Each range runs from where 19 in 20 clear faces lie to where a degraded one typically does.
        """
        cheeks, detail = self.pixels[_CHEEKS], self._detail
        left, right = _mean(cheeks[:, :20]) + 1, _mean(cheeks[:, 20:]) + 1
        loss = max(
            _along(self._sharpness, 2.4, 1.8),
            _along(_quantile(detail[_INNER], 0.25), 0.37, 0.5),
            _along(_share(detail[_INNER] < _FLAT), 0.06, 0.2),
            _along(_share(detail[_BROW] < _FLAT), 0.35, 0.65),
            _along(_share(self.pixels[_EYES] < 0.35 * _quantile(cheeks, 0.5)), 0.3, 0.55),
            _along(max(left / right, right / left), 1.6, 2.5),
        )
        return 1 - (1 - LEAST_CLARITY) * loss

    @cached_property
    def _levels(self) -> Array:
        return self.pixels.astype(np.float32)

    @cached_property
    def _detail(self) -> Array:
        """Contrast at the scale of an eyelid, pixel by pixel, over the mean at that of an eye."""
        middle, coarse = (cv2.GaussianBlur(self._levels, (0, 0), sigma) for sigma in (1, 3))
        fine = cv2.blur(cv2.absdiff(self._levels, middle), (3, 3))
        # In a face with next to no contrast, rounding to grey levels would pass for detail.
        contrast = _mean(cv2.absdiff(middle, coarse)[_INNER])
        return fine / np.float32(max(contrast, 0.02 * _mean(self.pixels), 1e-6))

    @property
    def _sharpness(self) -> float:
        """Fine curvature over coarse, in the direction that has least: motion blurs along one."""
        scales = [cv2.GaussianBlur(self._levels, (0, 0), sigma) for sigma in (0.6, 2)]
        bent = (
            [cv2.norm(x[a] + x[b], 2 * x[_INNER], cv2.NORM_L1) for x in scales] for a, b in _SIDES
        )
        return min(fine / (coarse + 2) for fine, coarse in bent)


def _along(value: float, start: float, end: float) -> float:
    return min(max((value - start) / (end - start), 0), 1)


def _mean(values: Array) -> float:
    return cv2.mean(values)[0]


def _share(truths: Array) -> float:
    return int(np.count_nonzero(truths)) / truths.size


def _quantile(values: Array, share: float) -> float:
    ordered, place = values.flatten(), int(share * values.size)
    ordered.partition(place)
    return float(ordered[place])
