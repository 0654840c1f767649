"""Roll, the turn of a face within the picture's plane: in degrees, clockwise from upright."""

import cv2
import numpy as np
from numpy.typing import NDArray

from eigengate.vision.alignment import PORTRAIT, Affine, resized, similarity, warp
from eigengate.vision.face import PIXELS_SHAPE, Landmarks
from eigengate.vision.pictures import Pixels

Points = NDArray[np.float64]

# At this size eyes and brows are edges of their own, apart from the shadows around them.
_SIDE = 48
_STEP = 4
_ROLLS = range(-28, 29, _STEP)
_ACROSS = np.linspace(-1, 1, _SIDE)
_DISC = np.clip(2 * (1 - np.hypot(_ACROSS[:, None], _ACROSS)), 0, 1)


def of_landmarks(landmarks: Landmarks) -> float:
    affine = similarity(PORTRAIT * PIXELS_SHAPE[::-1], landmarks)
    return float(np.degrees(np.arctan2(affine[1, 0], affine[0, 0])))


def of_symmetry(face: Pixels) -> float:
    """The roll, within ±28°, at which a grey square face is most like its mirror image.

    Only the vertical gradient g of fine detail is compared, since light from one side changes it
    least. Its correlation with its mirror image about each column is g ∗ g, along the rows.
    """
    log = np.log(resized(face, (_SIDE, _SIDE)) + np.float32(10))
    detail = cv2.GaussianBlur(log, (0, 0), 0.8) - cv2.GaussianBlur(log, (0, 0), 2)
    middle = np.full(2, (_SIDE - 1) / 2)
    views = [warp(detail, undoing(roll, middle, middle), log.shape, extend=True) for roll in _ROLLS]
    g = np.gradient(np.array(views), axis=1)
    # A few strong edges, such as a hat's, must not outweigh the rest.
    g *= _DISC / (np.abs(g) + np.abs(g).mean() + 1e-6)
    correlations = np.fft.irfft((np.fft.rfft(g, 2 * _SIDE) ** 2).sum(axis=1))
    # The axis lies in the middle quarter of the square.
    symmetry = correlations[:, _SIDE * 3 // 4 - 1 : _SIDE * 5 // 4].max(axis=1)
    best = int(np.clip(symmetry.argmax(), 1, len(_ROLLS) - 2))
    before, peak, after = symmetry[best - 1 : best + 2]
    vertex = (after - before) / max(2 * (2 * peak - before - after), 1e-6)
    return float(_ROLLS[best] + _STEP * np.clip(vertex, -1, 1))


def undoing(roll: float, centre: Points, to: Points) -> Affine:
    """The turn about `centre` that makes a face of this roll upright, and moves `centre` `to`."""
    cos, sin = np.cos(np.radians(roll)), np.sin(np.radians(roll))
    turn = np.array([[cos, sin], [-sin, cos]])
    return np.column_stack([turn, to - turn @ centre])


def mapped(points: Points, affine: Affine) -> Points:
    return points @ affine[:, :2].T + affine[:, 2]


def rounded(roll: float, within: float) -> float:
    """The nearest quarter turn, which moves pixels unchanged, if it is `within` so many degrees."""
    quarter = 90 * round(roll / 90)
    return quarter % 360 if abs(roll - quarter) <= within else roll


def undone(pixels: Pixels, roll: float) -> tuple[Pixels, Affine]:
    """A picture turned about its middle, and the map of its points."""
    if not roll:
        return pixels, np.eye(2, 3)
    size = np.array(pixels.shape[1::-1])
    width, height = turned = size[::-1] if 45 < roll % 180 < 135 else size
    affine = undoing(roll, (size - 1) / 2, (turned - 1) / 2)
    return warp(pixels, affine, (height, width), extend=True), affine
