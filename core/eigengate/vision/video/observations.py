"""The faces in one frame of a video: a single quick scan, and each face's merit."""

from dataclasses import dataclass, field
from functools import cached_property

import cv2
import numpy as np

from eigengate.vision import pictures
from eigengate.vision.extractor import Pixels, Vector
from eigengate.vision.face import AMPLE_SIDE, MAX_FACES, PIXELS_SHAPE, Box
from eigengate.vision.features.chip import LEAST_CLARITY, Chip
from eigengate.vision.finding.alignment import Points, extent, grey, resized, to_portrait, warp
from eigengate.vision.finding.close_ups import Region
from eigengate.vision.finding.detection import Detection, Evidence, Finder
from eigengate.vision.video.orientation import Orientation

# A face whose box is this many pixels high is near enough to be judged.
_NEAR = 60


@dataclass(eq=False)
class Observation:
    """One face in one frame. `corners` are in the full frame, and `detection` is in `pixels`.

    `prominence` is its merit, but for its clarity.
    `features` holds what each extractor has made of it; None if it could make nothing.
    """

    corners: Points
    box: Box
    is_sure: bool
    prominence: float
    pixels: Pixels
    detection: Detection
    features: dict[str, Vector | None] = field(default_factory=dict)

    @cached_property
    def centre(self) -> Points:
        return np.asarray(self.corners.mean(axis=0))

    @cached_property
    def size(self) -> float:
        return float(np.ptp(self.corners, axis=0).max())

    @property
    def is_near(self) -> bool:
        return self.size >= _NEAR

    @property
    def merit(self) -> float:
        """A face that is not near is never clear, so its chip is not cut."""
        return self.prominence * (self._chip.clarity if self.is_near else LEAST_CLARITY)

    @cached_property
    def _chip(self) -> Chip:
        warping = to_portrait(self.detection.landmarks)
        return Chip(warp(grey(self.pixels), warping, PIXELS_SHAPE, extend=True))

    @cached_property
    def thumbnail(self) -> Pixels:
        return resized(self._chip.pixels, (40, 32))

    def likeness(self, other: "Observation") -> float:
        """The correlation of two faces' pixels. It notices a change, and recognizes nobody."""
        inner = other.thumbnail[3:-3, 3:-3]  # It may have shifted a little.
        return float(cv2.matchTemplate(self.thumbnail, inner, cv2.TM_CCOEFF_NORMED).max())


def observations(
    finder: Finder, data: bytes, orientation: Orientation, seconds: float
) -> list[Observation]:
    """The faces in a frame, largest first, with those that may be none."""
    picture = pictures.decode(data, longest=4096)
    found = orientation.faces(finder, picture.pixels, seconds)
    found = sorted(found, key=lambda face: -face.size)[:MAX_FACES]
    scale = (picture.width, picture.height) / extent(picture.pixels)
    return [_observed(finder.evidence, picture.pixels, face, scale) for face in found]


def _observed(evidence: Evidence, pixels: Pixels, face: Detection, scale: Points) -> Observation:
    # So much of the frame covers any crop that is cut from it.
    reach = np.array([[-1.3], [1.3]]) * face.size
    region = Region.of(pixels, min(1, AMPLE_SIDE / face.size), face.centre + reach)
    inner, inside = region.inward(face), face.within(pixels)
    size, certainty = min(1, face.size / AMPLE_SIDE), min(1, face.score / evidence.clear)
    shown = np.ptp(inside, axis=0).prod() / np.ptp(face.bounds, axis=0).prod()
    return Observation(
        face.corners * scale,
        Box.between(inside * scale),
        face.score >= evidence.face,
        float(size**0.5 * (certainty * shown) ** 3 * _frontality(face)),
        region.pixels.copy(),  # A view would keep its whole frame alive.
        inner,
    )


def _frontality(face: Detection) -> float:
    """1 with the nose midway between the eyes, and 1/2 with it under one of them."""
    left, right, nose = face.landmarks[:3]
    across = right - left
    offset = 2 * (nose - (left + right) / 2) @ across / max(across @ across, 1e-6)
    return float(1 / (1 + offset**2))
