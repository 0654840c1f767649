"""A face as a few grey pixels, and whether it is too poor to compare."""

from functools import cached_property
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from eigengate.vision.errors import Flaw, PictureError
from eigengate.vision.extractor import Pixels
from eigengate.vision.face import MIN_SIDE, Box
from eigengate.vision.finding.alignment import resized

Array = NDArray[Any]

SHAPE = (72, 64)
LEAST_CLARITY = 0.45


def flaw_of(box: Box, portrait: Pixels) -> PictureError | None:
    """Why no kind of features can use a face. A doubtful one passes."""
    if max(box.width, box.height) < MIN_SIDE or min(box.width, box.height) < MIN_SIDE / 2:
        size = f"{box.width} × {box.height} pixels"
        return PictureError(Flaw.TOO_SMALL, f"the face has {size}; it needs {MIN_SIDE} a side")
    # One pixel in a hundred will do, since one lit cheek can be enough.
    if _share(portrait >= 24) < 0.01:
        message = "the face is too dark: 99% of it is below grey level 24 of 255"
        return PictureError(Flaw.TOO_DARK, f"{message}; use a better lit picture")
    return None


class Chip:
    """A grey portrait at `SHAPE`. NumPy's statistics would cost more than these few pixels do, so
    OpenCV takes them."""

    def __init__(self, portrait: Pixels) -> None:
        self.pixels = resized(portrait, SHAPE)

    @property
    def blur(self) -> PictureError | None:
        if _mean(_inner(self._detail)) < 0.2:
            return PictureError(Flaw.TOO_BLURRED, "the face is too blurred; use a picture in focus")
        return None

    @cached_property
    def clarity(self) -> float:
        """From 1 for a clear face, down to the least for one that is blurred, grainy, half lit or
        half hidden, which is still about half a face.

        Each range runs from where 19 in 20 clear faces lie to where a degraded one typically does.
        """
        eyes, cheeks = self.pixels[18:34, 8:56], self.pixels[38:54, 12:52]
        is_flat = self._detail < 0.07
        left, right = _mean(cheeks[:, :20]) + 1, _mean(cheeks[:, 20:]) + 1
        loss = max(
            _along(self._sharpness, 2.4, 1.8),
            _along(_quantile(_inner(self._detail), 0.25), 0.37, 0.5),
            _along(_share(_inner(is_flat)), 0.06, 0.2),
            _along(_share(_inner(is_flat, down=-16)[:16]), 0.35, 0.65),  # The brow.
            _along(_share(eyes < 0.35 * _quantile(cheeks, 0.5)), 0.3, 0.55),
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
        contrast = _mean(_inner(cv2.absdiff(middle, coarse)))
        return fine / np.float32(max(contrast, 0.02 * _mean(self.pixels), 1e-6))

    @property
    def _sharpness(self) -> float:
        """Fine curvature over coarse, in the direction that has least: motion blurs along one."""
        scales = [cv2.GaussianBlur(self._levels, (0, 0), sigma) for sigma in (0.6, 2)]
        bent = (
            [
                cv2.norm(_inner(s, y, x) + _inner(s, -y, -x), 2 * _inner(s), cv2.NORM_L1)
                for s in scales
            ]
            for y, x in ((0, 1), (1, 0), (1, 1), (1, -1))
        )
        return min(fine / (coarse + 2) for fine, coarse in bent)


def _inner(chip: Array, down: int = 0, right: int = 0) -> Array:
    """From the eyes to the chin, moved by so many pixels."""
    return chip[16 + down : 64 + down, 10 + right : 54 + right]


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
