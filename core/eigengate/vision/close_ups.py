"""Looking at one face closely, and turning it until the detector sees it upright."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import NDArray

from eigengate.vision import roll
from eigengate.vision.alignment import Affine, rescaled, similarity, warp
from eigengate.vision.detectors import CLOSE_UP, Cascade, Detection, Detector, YuNet
from eigengate.vision.face import Landmarks
from eigengate.vision.pictures import Pixels

_FACE_IN_CLOSE_UP = 96
_PICTURE_IN_CLOSE_UP = 110
# A square of this side shows which way is up as well as a close-up does, at a third of the cost.
_GLANCE = 96
# A face that is turned to within this many degrees is level enough.
_LEVEL = 6
_LEVELLINGS = 3
# Where `refined` puts the landmarks in a glance: there YuNet places them most steadily.
_ALIGNED = np.array([(34.8, 38.6), (60.1, 38.5), (47.5, 53.1), (37.1, 67.9), (58.1, 67.8)])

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
    def of(
        pixels: Pixels, scale: float, corners: Pair | None = None, *, quick: bool = False
    ) -> "Region":
        origin = np.zeros(2)
        if corners is not None:
            origin = np.clip(np.rint(corners[0]), 0, extent(pixels) - 1)
            left, top = origin.astype(int)
            right, bottom = np.maximum(np.rint(corners[1]), origin + 1).astype(int)
            pixels = pixels[top:bottom, left:right]
        width, height = np.maximum(1, np.rint(extent(pixels) * scale)).astype(int)
        sized = rescaled(pixels, (height, width), quick=quick)
        return Region(sized, extent(pixels) / extent(sized), origin)

    def place_of(self, point: Pair) -> Pair:
        return (point - self.origin) / self.step

    def outward(self, detection: Detection) -> Detection:
        return detection.moved(self.step, self.origin)

    def inward(self, detection: Detection) -> Detection:
        return detection.moved(1 / self.step, -self.origin / self.step)


@dataclass(frozen=True)
class CloseUp:
    """The square of a picture that has this `centre` and `side`.

    It `is_of_face` if a detection placed it.
    """

    detector: Detector
    pixels: Pixels
    centre: Pair
    side: float
    is_of_face: bool

    @staticmethod
    def of_face(detector: Detector, pixels: Pixels, face: Detection) -> "CloseUp":
        """Shows a face at the size that suits the detector best."""
        side = max(face.size, 1) * CLOSE_UP / _FACE_IN_CLOSE_UP
        return CloseUp(detector, pixels, face.centre, side, is_of_face=True)

    @staticmethod
    def of_picture(detector: Detector, pixels: Pixels) -> "CloseUp":
        """Shows a picture that may be nothing but a face."""
        side = max(pixels.shape[:2]) * CLOSE_UP / _PICTURE_IN_CLOSE_UP
        return CloseUp(detector, pixels, extent(pixels) / 2, side, is_of_face=False)

    def look(self, turn: float = 0) -> Detection | None:
        """The face that the detector sees once a roll of `turn` is undone."""
        return self._seen(CLOSE_UP, turn)

    def glance(self, turn: float) -> Detection | None:
        """As `look`, less surely and at a third of the cost."""
        return self._seen(_GLANCE, turn)

    def _seen(self, size: int, turn: float) -> Detection | None:
        region = self._region(size, turned=bool(turn))
        square, affine = self._square(region, size, turn)
        # YuNet's landmarks are `refined` later, but the cascade's have only this to steady them.
        mirror = self.is_of_face and isinstance(self.detector, Cascade)
        seen = self.detector.inspect(square, mirror=mirror)
        return seen and region.outward(seen.before(affine))

    def upright(self, seen: Detection | None) -> Detection | None:
        """The face, given what was `seen` at first, from the turn that shows it upright."""
        turned = self.turned(seen)
        return turned or (seen and self._levelled(seen))

    def turned(self, seen: Detection | None, turns: tuple[float, ...] = ()) -> Detection | None:
        """The face from another turn, if that shows it clearly better than it was `seen`.

        YuNet draws upright landmarks on a face at any roll, so only its score tells up from down.
        """
        if not isinstance(self.detector, YuNet):  # What the cascade sees is nearly upright.
            return None
        score, start = (seen.score, seen.turn) if seen else (0, 0)
        if not (turns := turns or self.detector.other_turns(score)):
            return None
        region = self._region(_GLANCE, turned=True)
        squares, affines = zip(
            *(self._square(region, _GLANCE, start + x) for x in turns), strict=True
        )
        glances = zip(self.detector.central(squares), affines, strict=True)
        best, affine = max(glances, key=lambda glance: glance[0].score if glance[0] else 0)
        # A glance scores a little lower than the close-up that follows it.
        if not best or best.score < max(0.85, score - 0.03):
            return None
        best = region.outward(best.before(affine))
        closer = CloseUp.of_face(self.detector, self.pixels, best) if self.is_of_face else self
        rival = closer.look(best.turn + self.detector.lean(best))
        rival = rival and closer._levelled(rival)
        return rival if rival and self.detector.convincing(rival.score, over=score) else None

    def _levelled(self, face: Detection) -> Detection:
        for _ in range(_LEVELLINGS):
            lean = self.detector.lean(face)
            if abs(lean) < _LEVEL or self.detector.is_upright(face):
                break
            again = self.look(face.turn + lean)
            if not again or again.score < face.score:
                break
            face = again
        return face

    def _region(self, size: int, *, turned: bool) -> Region:
        reach = np.array([[-0.5], [0.5]]) * self.side * (np.sqrt(2) if turned else 1)
        region = Region.of(self.pixels, size / self.side, self.centre + reach)
        return replace(region, pixels=brightened(region.pixels))

    def _square(self, region: Region, size: int, turn: float) -> tuple[Pixels, Affine]:
        # A shift by whole pixels leaves an unturned square as sharp as the region.
        shift = np.rint(size / 2 - region.place_of(self.centre))
        middle = np.full(2, (size - 1) / 2)
        affine = roll.undoing(turn, middle - shift, middle)
        # A black border would swamp the contrast by which the cascade scales each window.
        extend = isinstance(self.detector, Cascade)
        return warp(region.pixels, affine, (size, size), extend=extend), affine


def refined(detector: Detector, pixels: Pixels, landmarks: Landmarks) -> Landmarks:
    """Landmarks found again on the face as they align it. An embedder gains much from that."""
    if isinstance(detector, Cascade):
        return landmarks
    affine = similarity(landmarks, _ALIGNED)
    seen = detector.inspect(brightened(warp(pixels, affine, (_GLANCE, _GLANCE))), mirror=True)
    return (
        roll.mapped(seen.landmarks, np.asarray(cv2.invertAffineTransform(affine)))
        if seen
        else landmarks
    )


def brightened(pixels: Pixels) -> Pixels:
    """Lets a face be found in the dark, if only to say that it is too dark."""
    peak = int(pixels[:: max(1, len(pixels) // 16)].max())  # Most pictures need no more.
    peak = peak if peak > 100 else int(pixels.max())
    return pixels * np.uint8(200 // peak) if 0 < peak <= 100 else pixels
