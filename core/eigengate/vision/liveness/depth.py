"""Depth from motion: whether several views of one face show a head that turns, or a sheet.

Any part of a picture maps onto itself in another view by a nearly affine warp, whatever hides or
blurs the rest. No large part of a turning head does, and its nose moves against its eyes and mouth.
"""

import functools
import itertools
from collections.abc import Sequence
from contextlib import suppress

import cv2
import numpy as np

from eigengate.vision.extractor import Vector
from eigengate.vision.face import FaceCrop
from eigengate.vision.finding.alignment import Points, grey, mapped, resized, warp

# The eyes and the mouth's corners in a square of 64 pixels.
_ALIGNED = np.array([(24, 28), (40, 28), (25.5, 45.5), (38.5, 45.5)])
# Strips across and down the face, as left, top, width and height. A hand leaves some of them clear.
_STRIPS = [
    *((x, y, 32, 12) for x in (14, 18) for y in (14, 23, 31, 40)),
    *((x, y, 12, 32) for x in (14, 22, 30, 38) for y in (14, 20)),
]
# From this correlation of a strip, two views show one picture. `benchmarks.depth` gives the margin.
SAME_PICTURE = 0.9


def has_depth(faces: Sequence[FaceCrop]) -> bool:
    return flatness(faces) < SAME_PICTURE


def flatness(faces: Sequence[FaceCrop]) -> float:
    """The correlation of the most alike pair among the three least alike views. It is 1 unless the
    nose moves between them by a sixteenth of the distance between the eyes.

    Of three views of two pictures, two show the same one. So a change of picture is no depth.
    """
    views = [_aligned(face) for face in faces]
    alike = functools.cache(lambda i, j: _correlation(views[i][0], views[j][0]))
    least = 1.0
    for three in itertools.combinations(range(len(views)), 3):
        pairs = list(itertools.combinations(three, 2))
        if any(np.linalg.norm(views[i][1] - views[j][1]) >= 1 for i, j in pairs):
            least = min(least, max(alike(i, j) for i, j in pairs))
    return least


def _aligned(face: FaceCrop) -> tuple[Vector, Points]:
    """The face's features at the scale of an eye, with its light evened out, and its nose."""
    assert face.landmarks is not None
    known = np.column_stack([face.landmarks[[0, 1, 3, 4]], np.ones(4)])
    affine = np.asarray(np.linalg.lstsq(known, _ALIGNED)[0].T, float)
    square = resized(warp(grey(face.crop), 2 * affine, (128, 128), extend=True), (64, 64))
    levels = cv2.GaussianBlur(np.log(square + np.float32(8)), (0, 0), 0.7)
    band = levels - cv2.GaussianBlur(levels, (0, 0), 2.5)
    contrast = np.sqrt(cv2.GaussianBlur(band * band, (0, 0), 4)) + 0.3 * band.std() + 1e-6
    return np.asarray(band / contrast, np.float32), mapped(face.landmarks[2], affine)


def _correlation(first: Vector, second: Vector) -> float:
    """Of the strip that matches best, once it is shifted and warped to fit."""
    found, reach = [], 5
    for x, y, width, height in _STRIPS:
        strip = first[y : y + height, x : x + width]
        around = second[y - reach : y + height + reach, x - reach : x + width + reach]
        _, best, _, shift = cv2.minMaxLoc(cv2.matchTemplate(around, strip, cv2.TM_CCOEFF_NORMED))
        found.append((best, strip, around, shift))
    found.sort(key=lambda one: -one[0])
    best, until = found[0][0], (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 1e-3)
    for _, strip, around, shift in found[:2]:
        start = np.column_stack([np.eye(2), shift]).astype(np.float32)
        with suppress(cv2.error):  # No warp improves on the shift.
            fit = cv2.findTransformECC(strip, around, start, cv2.MOTION_AFFINE, until, None, 1)  # type: ignore[call-overload]
            best = max(best, fit[0])
    return float(best)
