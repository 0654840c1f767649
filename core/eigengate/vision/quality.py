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
_FLAT = 0.07
_BROW = (slice(0, 16), _INNER[1])
_EYES = (slice(18, 34), slice(8, 56))
_CHEEKS = (slice(38, 54), slice(12, 52))
# Second differences across, down and along both diagonals.
_BEND = np.array([1, -2, 1], np.float32)
_BENDS = (_BEND[None], _BEND[:, None], np.diag(_BEND), np.diag(_BEND)[::-1].copy())


def judge(box: Box, chip: Pixels, *, needs_detail: bool) -> PictureError | None:
    """Why a face is too poor to compare at all. A doubtful one passes."""
    if max(box.width, box.height) < MIN_SIDE or min(box.width, box.height) < MIN_SIDE / 2:
        size = f"{box.width} × {box.height} pixels"
        return PictureError(Flaw.TOO_SMALL, f"the face has {size}; it needs {MIN_SIDE} a side")
    # One pixel in a hundred will do, since one lit cheek can be enough.
    if np.count_nonzero(chip >= MIN_LIGHT) * 100 < chip.size:
        message = f"the face is too dark: 99% of it is below grey level {MIN_LIGHT} of 255"
        return PictureError(Flaw.TOO_DARK, f"{message}; use a better lit picture")
    if needs_detail and _detail(chip)[_INNER].mean() < MIN_DETAIL:
        return PictureError(Flaw.TOO_BLURRED, "the face is too blurred; use a picture in focus")
    return None


def clarity(chip: Pixels) -> float:
    """1 for a clear face, down to `LEAST_CLARITY` for a blurred, grainy, half lit or hidden one.

    Each range runs from where 19 in 20 clear faces lie to where a degraded one typically does.
    """
    detail = _detail(chip)
    dark_eyes = np.mean(chip[_EYES] < 0.35 * np.median(chip[_CHEEKS]))
    left, right = (half.mean() + 1 for half in np.hsplit(chip[_CHEEKS], 2))
    loss = max(
        _along(_sharpness(chip), 2.4, 1.8),
        _along(np.quantile(detail[_INNER], 0.25), 0.37, 0.5),
        _along(np.mean(detail[_INNER] < _FLAT), 0.06, 0.2),
        _along(np.mean(detail[_BROW] < _FLAT), 0.35, 0.65),
        _along(dark_eyes, 0.3, 0.55),
        _along(max(left / right, right / left), 1.6, 2.5),
    )
    return 1 - (1 - LEAST_CLARITY) * loss


def _along(value: np.floating, start: float, end: float) -> float:
    return min(max((float(value) - start) / (end - start), 0), 1)


def _sharpness(chip: Pixels) -> np.floating:
    """Fine curvature over coarse, in the direction that has least: motion blurs only along one."""
    scales = [cv2.GaussianBlur(chip.astype(np.float32), (0, 0), sigma) for sigma in (0.6, 2)]
    fine, coarse = (
        np.array([np.abs(cv2.filter2D(levels, -1, bend)[_INNER]).mean() for bend in _BENDS])
        for levels in scales
    )
    least: np.floating = np.min(fine / (coarse + 1e-3))
    return least


def _detail(chip: Pixels) -> NDArray[np.float32]:
    """Contrast at the scale of an eyelid, pixel by pixel, over the mean at that of an eye."""
    levels = chip.astype(np.float32)
    middle, coarse = (cv2.GaussianBlur(levels, (0, 0), sigma) for sigma in (1, 3))
    fine = cv2.blur(np.abs(levels - middle), (3, 3))
    # In a face with next to no contrast, rounding to grey levels would pass for detail.
    contrast = max(np.abs(middle - coarse)[_INNER].mean(), 0.02 * levels.mean(), 1e-6)
    return np.asarray(fine / contrast, np.float32)
