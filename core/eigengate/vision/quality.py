"""Whether a face is too poor to recognize. A doubtful one passes."""

import cv2
import numpy as np

from eigengate.vision.errors import Flaw, PictureError
from eigengate.vision.face import Box
from eigengate.vision.pictures import Pixels

MIN_SIDE = 24
MIN_LIGHT = 24
MIN_DETAIL = 0.21

_NARROW, _WIDE = (
    cv2.getGaussianKernel(5, 0.87, cv2.CV_32F),
    cv2.getGaussianKernel(11, 2.5, cv2.CV_32F),
)
_INNER = (slice(4, -4), slice(4, -4))


def judge(box: Box, portrait: Pixels, *, needs_detail: bool) -> PictureError | None:
    if max(box.width, box.height) < MIN_SIDE or min(box.width, box.height) < MIN_SIDE / 2:
        size = f"{box.width} × {box.height} pixels"
        return PictureError(Flaw.TOO_SMALL, f"the face has {size}; it needs {MIN_SIDE} a side")
    # One pixel in a hundred will do, since one lit cheek can be enough.
    if np.count_nonzero(portrait >= MIN_LIGHT) * 100 < portrait.size:
        message = f"the face is too dark: 99% of it is below grey level {MIN_LIGHT} of 255"
        return PictureError(Flaw.TOO_DARK, message)
    if needs_detail and detail(portrait) < MIN_DETAIL:
        return PictureError(Flaw.TOO_BLURRED, "the face is too blurred")
    return None


def detail(portrait: Pixels) -> float:
    """Contrast at the scale of an eyelid over that at the scale of an eye socket.

    The three levels are blurs of about 1, 2 and 5 pixels, at half size, where they cost little.
    """
    fine = cv2.pyrDown(portrait.astype(np.float32))
    middle = cv2.sepFilter2D(fine, -1, _NARROW, _NARROW)
    coarse = cv2.sepFilter2D(middle, -1, _WIDE, _WIDE)
    lost = cv2.norm(fine[_INNER], middle[_INNER], cv2.NORM_L1)
    return lost / (cv2.norm(middle[_INNER], coarse[_INNER], cv2.NORM_L1) + 1e-3)
