"""Where a detector looks: the whole picture small, then finer if need be, then each face."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import NDArray

from eigengate.vision.alignment import resized, warp
from eigengate.vision.detectors import CLOSE_UP, Cascade, Detection, Detector
from eigengate.vision.pictures import Pixels

MAX_FACES = 32
FINEST = 1280
_COARSEST = 320
_FACE_IN_CLOSE_UP = 96
_PICTURE_IN_CLOSE_UP = 110

Pair = NDArray[np.float64]


def extent(pixels: Pixels) -> Pair:
    """Width and height."""
    return np.array(pixels.shape[1::-1], float)


@dataclass(frozen=True)
class Region:
    """Part of a picture, rescaled: its point p is the picture's p × `step` + `origin`."""

    pixels: Pixels
    step: Pair
    origin: Pair

    @staticmethod
    def of(pixels: Pixels, scale: float, corners: Pair | None = None) -> "Region":
        origin = np.zeros(2)
        if corners is not None:
            origin = np.clip(np.rint(corners[0]), 0, extent(pixels) - 1)
            left, top = origin.astype(int)
            right, bottom = np.maximum(np.rint(corners[1]), origin + 1).astype(int)
            pixels = pixels[top:bottom, left:right]
        width, height = np.maximum(1, np.rint(extent(pixels) * scale)).astype(int)
        sized: Pixels
        if scale > 1:
            sized = np.asarray(cv2.resize(pixels, (width, height)))
        else:
            sized = resized(pixels, (height, width))
        return Region(sized, extent(pixels) / extent(sized), origin)

    def outward(self, detection: Detection) -> Detection:
        return detection.moved(self.step, self.origin)

    def inward(self, detection: Detection) -> Detection:
        return detection.moved(1 / self.step, -self.origin / self.step)


def search(detector: Detector, pixels: Pixels, *, hasty: bool = True) -> list[Detection]:
    """Every face, largest first. `hasty` lets a clear face go without a second look."""
    longest = max(pixels.shape[:2])
    found: list[Detection] = []
    # A second look would add a quarter to a small picture's time, and little to a large one's.
    hasty = hasty and longest <= _COARSEST
    side, largest = _COARSEST, 2 * _COARSEST
    while True:
        region = Region.of(pixels, min(side / longest, max(1, CLOSE_UP / longest)))
        seen = detector.scan(_brightened(region.pixels), largest)
        for detection in sorted(seen, key=lambda detection: -detection.size)[: 2 * MAX_FACES]:
            placed = region.outward(detection)
            if any(_overlap(placed, other) for other in found):
                continue
            # Landmarks drift when the face has no room around it.
            roomy = detection.size < 0.7 * min(region.pixels.shape[:2])
            settled = hasty and roomy and detector.settled(detection)
            sure = placed if settled else closer(detector, pixels, placed)
            if sure and sure.score >= 1 and not any(_overlap(sure, other) for other in found):
                found.append(sure)
        if not found and side == _COARSEST:
            filling = fill(detector, pixels)
            filling = filling and closer(detector, pixels, filling)
            found = [filling] if filling and filling.score >= 1 else []
        strong = [s.size for s in found if s.score >= detector.second_face_score]
        # Faces this large make a portrait, in which anyone too small to be seen is a bystander.
        portrait = min(strong, default=0) > longest / 6
        if portrait or side >= min(longest / 1.2, FINEST):
            break
        side, largest = 2 * side, 80
    # A false second face would cost the picture its enrolment, so it needs more evidence.
    least = min(detector.second_face_score, max((s.score for s in found), default=0))
    found = [detection for detection in found if detection.score >= least]
    found.sort(key=lambda detection: -np.prod(np.diff(clipped(detection, pixels), axis=0)))
    return found[:MAX_FACES]


def clipped(detection: Detection, pixels: Pixels) -> Pair:
    return np.clip(detection.corners, 0, extent(pixels))


def fill(detector: Detector, pixels: Pixels) -> Detection | None:
    """The likeliest face in a picture that may be nothing but the face."""
    scale = _PICTURE_IN_CLOSE_UP / max(pixels.shape[:2])
    return _inspect(detector, Region.of(pixels, scale), extent(pixels) / 2, mirror=False)


def closer(detector: Detector, pixels: Pixels, detection: Detection) -> Detection | None:
    """A second look at a face, at the size that suits the detector best."""
    scale = _FACE_IN_CLOSE_UP / max(detection.size, 1)
    corners = detection.centre + np.array([[-0.5], [0.5]]) * CLOSE_UP / scale
    return _inspect(detector, Region.of(pixels, scale, corners), detection.centre, mirror=True)


def _inspect(detector: Detector, region: Region, centre: Pair, *, mirror: bool) -> Detection | None:
    shift = np.rint(CLOSE_UP / 2 - (centre - region.origin) / region.step)
    # A black border would swamp the contrast by which the cascade scales each window.
    square = warp(
        _brightened(region.pixels),
        np.column_stack([np.eye(2), shift]),
        (CLOSE_UP, CLOSE_UP),
        extend=isinstance(detector, Cascade),
    )
    detection = detector.inspect(square, mirror=mirror)
    return detection and replace(region, origin=region.origin - shift * region.step).outward(
        detection
    )


def _brightened(pixels: Pixels) -> Pixels:
    """Lets a face be found in the dark, if only to say that it is too dark."""
    peak = int(pixels.max())
    return pixels * np.uint8(200 // peak) if 0 < peak <= 100 else pixels


def _overlap(one: Detection, other: Detection) -> bool:
    return bool(np.abs(one.centre - other.centre).max() < 0.4 * max(one.size, other.size))
