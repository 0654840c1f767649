"""Roll, the turn of a face within the picture's plane: in degrees, clockwise from upright."""

import cv2
import numpy as np

from eigengate.vision.extractor import Pixels
from eigengate.vision.face import PIXELS_SHAPE, Landmarks
from eigengate.vision.finding.alignment import PORTRAIT, Affine, Points, resized, similarity, warp


def of_landmarks(landmarks: Landmarks) -> float:
    affine = similarity(PORTRAIT * PIXELS_SHAPE[::-1], landmarks)
    return float(np.degrees(np.arctan2(affine[1, 0], affine[0, 0])))


def of_symmetry(face: Pixels) -> float:
    """The roll, within ±28°, at which a grey square face is most like its mirror image.

    Only the vertical gradient g of fine detail is compared, since light from one side changes it
    least. Its correlation with its mirror image about each column is g ∗ g, along the rows.
    """
    # At this size eyes and brows are edges of their own, apart from the shadows around them.
    side, rolls = 48, range(-28, 29, 4)
    log = np.log(resized(face, (side, side)) + np.float32(10))
    detail = cv2.GaussianBlur(log, (0, 0), 0.8) - cv2.GaussianBlur(log, (0, 0), 2)
    middle, across = np.full(2, (side - 1) / 2), np.linspace(-1, 1, side)
    views = [warp(detail, undoing(roll, middle, middle), log.shape, extend=True) for roll in rolls]
    g = np.gradient(np.array(views), axis=1)
    # The corners do not count, and a few strong edges, such as a hat's, must not outweigh the rest.
    disc = np.clip(2 * (1 - np.hypot(across[:, None], across)), 0, 1)
    g *= disc / (np.abs(g) + np.abs(g).mean() + 1e-6)
    correlations = np.fft.irfft((np.fft.rfft(g, 2 * side) ** 2).sum(axis=1))
    # The axis lies in the middle quarter of the square.
    symmetry = correlations[:, side * 3 // 4 - 1 : side * 5 // 4].max(axis=1)
    best = int(np.clip(symmetry.argmax(), 1, len(rolls) - 2))
    before, peak, after = symmetry[best - 1 : best + 2]
    vertex = (after - before) / max(2 * (2 * peak - before - after), 1e-6)
    return float(rolls[best] + rolls.step * np.clip(vertex, -1, 1))


def undoing(roll: float, centre: Points, to: Points) -> Affine:
    """The turn about `centre` that makes a face of this roll upright, and moves `centre` `to`."""
    cos, sin = np.cos(np.radians(roll)), np.sin(np.radians(roll))
    turn = np.array([[cos, sin], [-sin, cos]])
    return np.column_stack([turn, to - turn @ centre])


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
