"""A face that a detector saw, and what a search needs of each detector."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol

import cv2
import numpy as np

from eigengate.vision.extractor import Pixels
from eigengate.vision.face import Landmarks
from eigengate.vision.finding import roll
from eigengate.vision.finding.alignment import Affine, Points, extent, mapped, scale_of


@dataclass(frozen=True)
class Detection:
    """`corners` is 2 × (x, y), the box's top left and bottom right.

    `turn` is the roll that was undone for the detector. The box is rolled so about its centre.
    """

    corners: Points
    landmarks: Landmarks
    score: float
    turn: float = 0

    @cached_property
    def centre(self) -> Points:
        return np.asarray((self.corners[0] + self.corners[1]) / 2)

    @cached_property
    def size(self) -> float:
        return float(max(self.corners[1] - self.corners[0]))

    @property
    def lean(self) -> float:
        """The roll of the landmarks as the detector saw them."""
        return (roll.of_landmarks(self.landmarks) - self.turn + 180) % 360 - 180

    @cached_property
    def bounds(self) -> Points:
        """The corners of the unrolled box around the ellipse that fills this one."""
        axes = roll.undoing(self.turn, self.centre, self.centre)[:, :2]
        half = np.linalg.norm(axes * (self.corners[1] - self.centre), axis=1)
        return np.array([self.centre - half, self.centre + half])

    def within(self, pixels: Pixels) -> Points:
        """`bounds`, clipped to a picture."""
        return self.bounds.clip(0, extent(pixels))

    def before(self, warping: Affine) -> "Detection":
        """What was seen in a turned and scaled picture, as it lay before the `warping`."""
        back = np.asarray(cv2.invertAffineTransform(warping), float)
        centre = mapped(self.centre - 0.5, back) + 0.5
        corners = centre + (self.corners - self.centre) * scale_of(back)
        turn = self.turn + float(np.degrees(np.arctan2(back[1, 0], back[0, 0])))
        return Detection(corners, mapped(self.landmarks, back), self.score, turn)

    def moved(self, scale: Points | float, shift: Points | float = 0.0) -> "Detection":
        # Landmarks count from the centre of the first pixel, and corners from its edge.
        landmarks = (self.landmarks + 0.5) * scale + shift - 0.5
        return replace(self, corners=self.corners * scale + shift, landmarks=landmarks)

    def covers(self, other: "Detection") -> bool:
        """Whether the two are one face."""
        return bool(np.abs(self.centre - other.centre).max() < 0.4 * max(self.size, other.size))


@dataclass(frozen=True)
class Evidence:
    """What a detector's scores mean, and the fewest pixels across which it sees a face.

    face: a face has this score. A scan's detection of less may still turn out to be one.
    sure: a picture's second face has this, since a false one would cost the picture its enrolment.
    clear: an upright face that shows well has this.
    """

    face: float
    sure: float
    clear: float
    least_size: int


class Finder(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def evidence(self) -> Evidence: ...

    def sides(self, longest: int) -> list[int]:
        """The sizes at which to scan a picture with that longer side, from coarse to fine."""

    def blind_spots(self, longest: int) -> list[tuple[float, int]]:
        """The rolls that a scan misses, each with the size at which to scan for it."""

    def scan(self, pixels: Pixels, side: int, turn: float, largest: float) -> list[Detection]:
        """What may be faces in a picture brought to that side, once a roll of `turn` is undone.

        Those that span more than `largest` of the picture's own pixels may be left out.
        """

    def confirm(self, pixels: Pixels, seen: Detection, *, any_roll: bool) -> Detection | None:
        """The face, with its landmarks found closely, unless a closer look shows none."""

    def filling(self, pixels: Pixels) -> Detection | None:
        """The face in a picture that may show nothing else, which a scan would miss."""

    def in_frame(self, pixels: Pixels, turn: float) -> list[Detection]:
        """The faces with that roll in a video's frame, cheaply, with those that may be none."""
