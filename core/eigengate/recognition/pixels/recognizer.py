"""What all recognizers of pixels share."""

import numpy as np

from eigengate.recognition.linear import unit
from eigengate.recognition.sample import Floats
from eigengate.recognition.scoring.recognizer import Recognizer


def standard(pixels: Floats) -> Floats:
    """Rows without their brightness and contrast."""
    return unit(pixels - pixels.mean(axis=1, keepdims=True))


class PixelRecognizer(Recognizer):
    def outsiders(self, enrolled: Floats, new: Floats, threshold: float) -> list[int]:
        """Pixels tell people apart too poorly to overrule whoever is enrolling them."""
        return []

    def fused(self, frames: Floats) -> Floats:
        """Pixels average to a double exposure, so the frame nearest to that stands in."""
        return frames[np.square(frames - frames.mean(axis=0)).sum(axis=1).argmin(), :]
