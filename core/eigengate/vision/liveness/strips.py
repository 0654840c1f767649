"""How well strips of one view of a face fit another view, each under its own affine warp.

The warps are found by Lucas and Kanade's method, for all strips at once.
"""

from functools import cached_property

import cv2
import numpy as np

from eigengate.vision.extractor import Vector

# Across and down a face of 64 pixels, as left, top, width and height. A hand leaves some clear.
_BOXES = [
    *((16, y, 32, 12) for y in (14, 20, 26, 32, 38, 43)),
    *((x, 19, 12, 32) for x in (14, 20, 26, 32, 38)),
]
IS_ACROSS = np.array([width > height for *_, width, height in _BOXES])
# (strips, pixels, 2) the x and y of their pixels.
_PLACES = np.array([np.mgrid[x : x + w, y : y + h].reshape(2, -1).T for x, y, w, h in _BOXES])


class Strips:
    """One band of a face's detail, between two Gaussians' widths, with its contrast evened out."""

    def __init__(self, levels: Vector, finest: float, coarsest: float) -> None:
        smooth = cv2.GaussianBlur(levels, (0, 0), finest)
        band = smooth - cv2.GaussianBlur(smooth, (0, 0), coarsest)
        contrast = np.sqrt(cv2.GaussianBlur(band * band, (0, 0), 4)) + 0.3 * band.std() + 1e-6
        self._detail = np.asarray(band / contrast, np.float32)

    def correlations(self, other: "Strips") -> Vector:
        """For each strip, the best that a few steps reach from the best shift."""
        own, terms, solver = self._model
        places = (_PLACES + [[self._shift(other, *box)] for box in _BOXES]).astype(np.float32)
        best = np.full(len(own), -1, np.float32)
        for _ in range(5):
            sampled = cv2.remap(other._detail, places[..., 0], places[..., 1], cv2.INTER_LINEAR)
            seen = _standardized(np.asarray(sampled, np.float32))
            best = np.maximum(best, np.vecdot(own, seen))
            weights = (solver @ seen[..., None])[..., 0]
            step = weights[:, 1:] / np.maximum(weights[:, :1], 0.3)  # The first is the gain.
            places -= terms @ step.reshape(-1, 3, 2)
        return best

    @cached_property
    def _model(self) -> tuple[Vector, Vector, Vector]:
        """The strips; each pixel's 1, x and y; and what splits a view into a gain and a warp."""
        at = _PLACES[..., 1], _PLACES[..., 0]
        own, slopes = (
            self._detail[at],
            np.dstack([np.gradient(self._detail, axis=x) for x in (1, 0)])[at],
        )
        centred = _PLACES - _PLACES.mean(axis=1, keepdims=True)
        terms = np.dstack([np.ones(own.shape), centred]).astype(np.float32)
        moves = (terms[..., None] * slopes[..., None, :]).reshape(*own.shape, 6)
        basis = np.dstack([own, moves])
        basis -= basis.mean(axis=1, keepdims=True)
        gram = basis.mT @ basis + 1e-3 * np.eye(7, dtype=np.float32)
        lengths = np.linalg.norm(basis[..., :1], axis=1, keepdims=True)
        return _standardized(own), terms, lengths * np.linalg.inv(gram) @ basis.mT

    def _shift(self, other: "Strips", x: int, y: int, width: int, height: int) -> tuple[int, int]:
        strip, reach = self._detail[y : y + height, x : x + width], 5
        around = other._detail[y - reach : y + height + reach, x - reach : x + width + reach]
        left, top = cv2.minMaxLoc(cv2.matchTemplate(around, strip, cv2.TM_CCOEFF_NORMED))[3]
        return left - reach, top - reach


def _standardized(rows: Vector) -> Vector:
    centred = rows - rows.mean(axis=1, keepdims=True)
    return np.asarray(centred / (np.linalg.norm(centred, axis=1, keepdims=True) + 1e-6))
