"""Moving a face's landmarks onto a template."""

import cv2
import numpy as np
from numpy.typing import NDArray

from eigengate.vision.extractor import Pixels
from eigengate.vision.face import PIXELS_SHAPE, Landmarks

Points = NDArray[np.float64]
"""(…, 2) as (x, y)."""

Affine = NDArray[np.float64]
"""2 × 3, from a picture's (x, y, 1) to another's (x, y)."""

PORTRAIT = np.array([(0.28, 0.39), (0.72, 0.39), (0.5, 0.58), (0.315, 0.75), (0.685, 0.75)])
"""The landmarks of a portrait, as shares of its width and height."""


def extent(pixels: Pixels) -> Points:
    """Width and height."""
    return np.array(pixels.shape[1::-1], float)


def mapped(points: Points, affine: Affine) -> Points:
    return points @ affine[:, :2].T + affine[:, 2]


def similarity(source: Landmarks, target: Landmarks) -> Affine:
    """The turn, scale and shift that fit best by least squares, solved in the complex plane."""
    z, w = ([complex(*point) for point in points.tolist()] for points in (source, target))
    centre = sum(z) / len(z)
    along = sum((p - centre).conjugate() * q for p, q in zip(z, w, strict=True))
    a = along / (sum(abs(p - centre) ** 2 for p in z) or 1)
    b = sum(w) / len(w) - a * centre
    return np.array([[a.real, -a.imag, b.real], [a.imag, a.real, b.imag]])


def scale_of(affine: Affine) -> float:
    return float(np.hypot(*affine[0, :2]))


def to_portrait(landmarks: Landmarks) -> Affine:
    """By the eyes and the mouth, since the nose swings as a head turns."""
    template, used = PORTRAIT * PIXELS_SHAPE[::-1] - 0.5, [0, 1, 3, 4]
    return similarity(landmarks[used], template[used])


def warp(pixels: Pixels, affine: Affine, shape: tuple[int, int], *, extend: bool = False) -> Pixels:
    """What lies outside the picture is black, or with `extend` repeats its edge."""
    if (scale := scale_of(affine)) < 0.7:  # Bilinear sampling alone would alias.
        pixels = np.asarray(cv2.GaussianBlur(pixels, (0, 0), 0.4 / scale))
    border = cv2.BORDER_REPLICATE if extend else cv2.BORDER_CONSTANT
    return np.asarray(cv2.warpAffine(pixels, affine, shape[::-1], borderMode=border))


def resized(pixels: Pixels, shape: tuple[int, int]) -> Pixels:
    if pixels.shape[:2] == shape:
        return pixels
    return np.asarray(cv2.resize(pixels, shape[::-1], interpolation=cv2.INTER_AREA))


def rescaled(pixels: Pixels, shape: tuple[int, int], *, quick: bool) -> Pixels:
    """As `resized`, but it also enlarges. `quick` is far faster, and aliases a little."""
    while min(len(pixels) // shape[0], pixels.shape[1] // shape[1]) >= (2 if quick else 4):
        # OpenCV's bilinear resizing averages whole areas when it halves.
        pixels = np.asarray(cv2.resize(pixels, (pixels.shape[1] // 2, len(pixels) // 2)))
    if pixels.shape[:2] == shape or (not quick and shape[0] <= len(pixels)):
        return resized(pixels, shape)
    return np.asarray(cv2.resize(pixels, shape[::-1]))


def grey(pixels: Pixels) -> Pixels:
    return pixels if pixels.ndim == 2 else np.asarray(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY))


def colour(pixels: Pixels) -> Pixels:
    return pixels if pixels.ndim == 3 else np.asarray(cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB))
