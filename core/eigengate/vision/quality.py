"""How well a face shows, judged from its grey chip of `texture.SHAPE` with no network."""

import cv2
import numpy as np
from numpy.typing import NDArray

from eigengate.vision.errors import Flaw, PictureError
from eigengate.vision.extractor import LEAST_CLARITY
from eigengate.vision.face import Box
from eigengate.vision.pictures import Pixels

MIN_SIDE = 24
MIN_LIGHT = 24
MIN_DETAIL = 0.2

_INNER = (slice(16, 64), slice(10, 54))
_EYES = (slice(18, 34), slice(8, 56))
_CHEEKS = (slice(38, 54), slice(12, 52))


def judge(box: Box, chip: Pixels, *, needs_detail: bool) -> PictureError | None:
    """Why a face is too poor to compare at all. A doubtful one passes."""
    if max(box.width, box.height) < MIN_SIDE or min(box.width, box.height) < MIN_SIDE / 2:
        size = f"{box.width} × {box.height} pixels"
        return PictureError(Flaw.TOO_SMALL, f"the face has {size}; it needs {MIN_SIDE} a side")
    # One pixel in a hundred will do, since one lit cheek can be enough.
    if np.count_nonzero(chip >= MIN_LIGHT) * 100 < chip.size:
        message = f"the face is too dark: 99% of it is below grey level {MIN_LIGHT} of 255"
        return PictureError(Flaw.TOO_DARK, f"{message}; use a better lit picture")
    if needs_detail and _detail(chip).mean() < MIN_DETAIL:
        return PictureError(Flaw.TOO_BLURRED, "the face is too blurred; use a picture in focus")
    return None


def clarity(chip: Pixels) -> float:
    """1 for a clear face, down to `LEAST_CLARITY` for one that is blurred, half lit or half hidden.

    Each range runs from where 19 in 20 clear faces lie to where a degraded one typically does.
    """
    detail = _detail(chip)
    dark_eyes = np.mean(chip[_EYES] < 0.35 * np.median(chip[_CHEEKS]))
    left, right = (half.mean() + 1 for half in np.hsplit(chip[_CHEEKS], 2))
    loss = max(
        _along(detail.mean(), 0.38, 0.24),
        _along(np.mean(detail < 0.07), 0.06, 0.2),
        _along(dark_eyes, 0.3, 0.55),
        _along(max(left / right, right / left), 1.7, 2.7),
    )
    return 1 - (1 - LEAST_CLARITY) * loss


def _along(value: np.floating, start: float, end: float) -> float:
    return min(max((float(value) - start) / (end - start), 0), 1)


def _detail(chip: Pixels) -> NDArray[np.float32]:
    """Contrast at the scale of an eyelid, pixel by pixel, over the mean at that of an eye."""
    levels = chip.astype(np.float32)
    middle, coarse = (cv2.GaussianBlur(levels, (0, 0), sigma) for sigma in (1, 3))
    fine = cv2.blur(np.abs(levels - middle), (3, 3))[_INNER]
    # In a face with next to no contrast, rounding to grey levels would pass for detail.
    contrast = max(np.abs(middle - coarse)[_INNER].mean(), 0.02 * levels.mean(), 1e-6)
    return np.asarray(fine / contrast, np.float32)
