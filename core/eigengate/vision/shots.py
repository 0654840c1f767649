"""The faces in one frame of a video: a single quick scan, and each face's merit."""

from dataclasses import dataclass, field

import cv2
import numpy as np

from eigengate.vision import pictures, quality, search, texture
from eigengate.vision.alignment import grey, resized, to_portrait, warp
from eigengate.vision.close_ups import CloseUp, Pair, Region, brightened, extent
from eigengate.vision.detectors import Cascade, Detection, Detector
from eigengate.vision.extractor import Vector
from eigengate.vision.face import PIXELS_SHAPE, Box
from eigengate.vision.pictures import Pixels

NEAR = 60
"""A face whose box is this many pixels high is near enough to be judged."""

_LONGEST_DECODED = 1920
_SCANNED, _SCANNED_BY_CASCADE = 512, 400
# No extractor gains from more pixels across a face than this.
_AMPLE = 140
# A shot keeps this many box sides of its frame, which covers any crop that is cut from it.
_KEPT = 2.6
_CHIP = (40, 32)
# A chip's features, without the margin in which a neighbouring frame's may have shifted.
_FEATURES = (slice(3, 37), slice(3, 29))


@dataclass(eq=False)
class Shot:
    """One face in one frame. `corners` are in the full frame, and `detection` is in `pixels`.

    `features` holds what each extractor has made of it; None if it could make nothing.
    """

    corners: Pair
    box: Box
    is_sure: bool
    merit: float
    pixels: Pixels
    detection: Detection
    chip: Pixels
    features: dict[str, Vector | None] = field(default_factory=dict)

    @property
    def centre(self) -> Pair:
        return np.asarray(self.corners.mean(axis=0))

    @property
    def size(self) -> float:
        return float(np.ptp(self.corners, axis=0).max())

    @property
    def is_near(self) -> bool:
        return self.size >= NEAR

    def likeness(self, other: "Shot") -> float:
        """The correlation of two faces' pixels. It notices a change, and recognizes nobody."""
        return float(
            cv2.matchTemplate(self.chip, other.chip[_FEATURES], cv2.TM_CCOEFF_NORMED).max()
        )


def shots(detector: Detector, data: bytes) -> list[Shot]:
    """The upright faces in a frame, largest first, with those that may be none."""
    picture = pictures.decode(data, longest=_LONGEST_DECODED)
    pixels = picture.pixels
    side = _SCANNED_BY_CASCADE if isinstance(detector, Cascade) else _SCANNED
    view = Region.of(pixels, min(1, side / max(pixels.shape[:2])), quick=True)
    seen = detector.scan(brightened(view.pixels), side)
    found = [view.outward(one) for one in seen if one.score >= detector.faint_score]
    found.sort(key=lambda one: -one.size)
    scale = (picture.width, picture.height) / extent(pixels)
    if isinstance(detector, Cascade):  # Its scan gives no score, and its boxes jitter.
        closer = (
            CloseUp.of_face(detector, pixels, one).look() for one in found[: search.MAX_FACES]
        )
        found = sorted(filter(None, closer), key=lambda one: -one.size)
    return [_shot(detector, pixels, one, scale) for one in found[: search.MAX_FACES]]


def _shot(detector: Detector, pixels: Pixels, face: Detection, scale: Pair) -> Shot:
    reach = np.array([[-0.5], [0.5]]) * _KEPT * face.size
    region = Region.of(pixels, min(1, _AMPLE / face.size), face.centre + reach)
    inner, inside = region.inward(face), search.clipped(face, pixels)
    portrait = warp(grey(region.pixels), to_portrait(inner.landmarks), PIXELS_SHAPE, extend=True)
    chip = resized(portrait, texture.SHAPE)
    size = min(1, face.size / _AMPLE)
    certainty = min(1, face.score / detector.turned_face_score)
    shown = np.ptp(inside, axis=0).prod() / np.ptp(face.bounds, axis=0).prod()
    merit = size**0.5 * (certainty * shown) ** 3 * _frontality(face) * quality.Chip(chip).clarity
    corners = np.rint(inside * scale)
    return Shot(
        face.corners * scale,
        Box(*map(int, corners[0]), *map(int, corners[1] - corners[0])),
        face.score >= 1,
        float(merit),
        region.pixels.copy(),  # A view would keep its whole frame alive.
        inner,
        resized(chip, _CHIP),
    )


def _frontality(face: Detection) -> float:
    """1 with the nose midway between the eyes, and 1/2 with it under one of them."""
    left, right, nose = face.landmarks[:3]
    across = right - left
    offset = 2 * (nose - (left + right) / 2) @ across / max(across @ across, 1e-6)
    return float(1 / (1 + offset**2))
