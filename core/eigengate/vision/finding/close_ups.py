"""Parts of a picture as a detector wants to see them, and the way back to the picture."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from eigengate.vision.extractor import Pixels
from eigengate.vision.finding import roll
from eigengate.vision.finding.alignment import Affine, Points, extent, rescaled, warp
from eigengate.vision.finding.detection import Detection


@dataclass(frozen=True)
class Region:
    """Part of a picture, rescaled: its point p is the picture's p × `step` + `origin`."""

    pixels: Pixels
    step: Points
    origin: Points

    @staticmethod
    def of(
        pixels: Pixels, scale: float, corners: Points | None = None, *, quick: bool = False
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

    def brightened(self) -> "Region":
        """Lets a face be found in the dark, if only to say that it is too dark."""
        peak = int(self.pixels[:: max(1, len(self.pixels) // 16)].max())  # Most need no more.
        peak = peak if peak > 100 else int(self.pixels.max())
        gain = np.uint8(200 // peak if 0 < peak <= 100 else 1)
        return replace(self, pixels=self.pixels * gain) if gain > 1 else self

    def place_of(self, point: Points) -> Points:
        return (point - self.origin) / self.step

    def outward(self, detection: Detection) -> Detection:
        return detection.moved(self.step, self.origin)

    def inward(self, detection: Detection) -> Detection:
        return detection.moved(1 / self.step, -self.origin / self.step)


@dataclass(frozen=True)
class View:
    """`pixels` are a `region` after a `warping`."""

    pixels: Pixels
    region: Region
    warping: Affine

    def outward(self, detection: Detection) -> Detection:
        return self.region.outward(detection.before(self.warping))


def overview(pixels: Pixels, side: int, turn: float, *, quick: bool) -> View:
    """The whole picture with that longer side, and a roll of `turn` undone."""
    region = Region.of(pixels, side / max(pixels.shape[:2]), quick=quick).brightened()
    turned, warping = roll.undone(region.pixels, turn)
    return View(turned, region, warping)


@dataclass(frozen=True)
class CloseUp:
    """The square of a picture that has this `centre` and `side`."""

    pixels: Pixels
    centre: Points
    side: float

    @staticmethod
    def of_face(pixels: Pixels, face: Detection) -> "CloseUp":
        """Both detectors do best on a face that spans three fifths of what they see."""
        return CloseUp(pixels, face.centre, max(face.size, 1) / 0.6)

    @staticmethod
    def of_picture(pixels: Pixels) -> "CloseUp":
        """Leaves a margin around a picture that may be nothing but a face."""
        return CloseUp(pixels, extent(pixels) / 2, max(pixels.shape[:2]) * 16 / 11)

    def region(self, size: int, *, turned: bool = True) -> Region:
        """The square at that size, with room to be `turned` in."""
        reach = np.array([[-0.5], [0.5]]) * self.side * (np.sqrt(2) if turned else 1)
        return Region.of(self.pixels, size / self.side, self.centre + reach).brightened()

    def views(self, size: int, turns: Sequence[float], *, extend: bool = False) -> list[View]:
        """The square at that size, with each roll undone."""
        region = self.region(size, turned=any(turns))
        # A shift by whole pixels leaves an unturned square as sharp as the region.
        middle = np.full(2, (size - 1) / 2)
        centre = middle - np.rint(size / 2 - region.place_of(self.centre))
        warpings = (roll.undoing(turn, centre, middle) for turn in turns)
        return [
            View(warp(region.pixels, x, (size, size), extend=extend), region, x) for x in warpings
        ]
