"""Presentation attack detection with Minivision's MiniFASNetV2, which needs a face's scene."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from eigengate.vision.face import FaceCrop
from eigengate.vision.finding import roll
from eigengate.vision.finding.alignment import extent
from eigengate.vision.networks import runtime
from eigengate.vision.networks.catalog import Network
from eigengate.vision.pictures import Pixels

# The network was trained on boxes widened this much, or as far as their frames allowed.
_WIDENED = 2.7
# With less room than this, the edge of a print or a screen could lie outside the frame.
_LEAST_WIDENED = 1.5
# In grey levels. An infrared frame has one hue at most, whatever its encoder made of that.
_LEAST_COLOUR = 1.5


@dataclass(frozen=True)
class AttackDetector:
    weights: Path

    def chance_of_life(self, face: FaceCrop) -> float | None:
        """None for a tight crop or a frame without colour, which cannot be judged."""
        if (view := _view(face)) is None:
            return None
        batch = np.ascontiguousarray(view.transpose(2, 0, 1)[None, ::-1], np.float32)
        logits = runtime.run(Network(self.weights), batch)[0][0]
        odds = np.exp(logits - logits.max())
        return float(odds[1] / odds.sum())


def _view(face: FaceCrop) -> Pixels | None:
    """The face in its scene, as the network takes it."""
    if not (scene := face.scene) or scene.pixels.ndim == 2:
        return None
    frame, size = extent(scene.pixels), np.maximum(np.ptp(scene.corners, axis=0), 1)
    if (widened := min(_WIDENED, *(frame / size))) < _LEAST_WIDENED:
        return None
    size *= widened
    origin = np.clip(scene.corners.mean(axis=0) - size / 2, 0, np.maximum(frame - size, 0))
    (left, top), (right, bottom) = np.rint([origin, origin + size]).astype(int)
    square: Pixels = np.asarray(cv2.resize(scene.pixels[top:bottom, left:right], (80, 80)))
    if _colourfulness(square) < _LEAST_COLOUR:
        return None
    return roll.undone(square, roll.rounded(scene.roll, 45))[0]


def _colourfulness(square: Pixels) -> float:
    """The spread of colours off their main axis, which a tinted grey picture lacks too."""
    colours = square.reshape(-1, 3)[::7].astype(np.float32)
    return float(np.sqrt(max(np.linalg.eigvalsh(np.cov(colours.T))[1], 0)))
