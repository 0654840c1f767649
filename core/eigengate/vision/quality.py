"""Whether a face is too poor to recognize. A doubtful one passes."""

import cv2
import numpy as np

from eigengate.vision.errors import Flaw, PictureError
from eigengate.vision.face import Box
from eigengate.vision.pictures import Pixels

MIN_SIDE = 24
MIN_LIGHT = 24
MIN_DETAIL = 0.22


def judge(box: Box, portrait: Pixels) -> PictureError | None:
    if max(box.width, box.height) < MIN_SIDE or min(box.width, box.height) < MIN_SIDE / 2:
        size = f"{box.width} × {box.height} pixels"
        return PictureError(Flaw.TOO_SMALL, f"the face has {size}; it needs {MIN_SIDE} a side")
    if (level := light(portrait)) < MIN_LIGHT:
        message = f"the face is too dark: its bright parts reach {level} of 255"
        return PictureError(Flaw.TOO_DARK, message)
    if detail(portrait) < MIN_DETAIL:
        return PictureError(Flaw.TOO_BLURRED, "the face is too blurred")
    return None


def light(portrait: Pixels) -> int:
    """The grey level that 1% of the pixels reach, since one lit cheek can be enough."""
    rank = portrait.size * 99 // 100
    return int(np.partition(portrait, rank, axis=None)[rank])


def detail(portrait: Pixels) -> float:
    """Contrast at the scale of an eyelid over that at the scale of an eye socket."""
    levels = portrait.astype(np.float32)
    fine, middle, coarse = (cv2.GaussianBlur(levels, (0, 0), s)[8:-8, 8:-8] for s in (1, 2, 5))
    return float(np.abs(fine - middle).mean() / (np.abs(middle - coarse).mean() + 1e-6))
