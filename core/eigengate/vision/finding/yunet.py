"""Wu, Peng and Yu's network, which gives a face's box and its landmarks."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from eigengate.vision.extractor import Pixels
from eigengate.vision.finding import cells
from eigengate.vision.finding.alignment import similarity, warp
from eigengate.vision.finding.close_ups import CloseUp, overview
from eigengate.vision.finding.detection import Detection, Evidence
from eigengate.vision.networks.catalog import Network

# The side of a close-up, and that of a glance, which is less sure and costs a third as much.
_CLOSE_UP, _GLANCE = 160, 96
# Where in a glance YuNet places landmarks most steadily.
_ALIGNED = np.array([(34.8, 38.6), (60.1, 38.5), (47.5, 53.1), (37.1, 67.9), (58.1, 67.8)])


class YuNet:
    name = "yunet"
    # Upright faces score about 0.93, and upside-down ones up to 0.91.
    evidence = Evidence(face=0.75, sure=0.8, clear=0.912, least_size=12)

    def __init__(self, weights: Path) -> None:
        self.network = Network(weights, is_yunet=True)

    def sides(self, longest: int) -> list[int]:
        """Halving is the cheapest reduction, and still shows the smallest usable face."""
        half, whole = (min(max(side, 128), 1280) for side in (math.ceil(longest / 2), longest))
        return sorted({min(half, 320), half, whole})

    def blind_spots(self, longest: int) -> list[tuple[float, int]]:
        return [(turn, min(max(longest // 2, 128), 320)) for turn in (90, 270, 180)]

    def scan(self, pixels: Pixels, side: int, turn: float, largest: float) -> list[Detection]:
        view = overview(pixels, side, turn, quick=True)
        (seen,) = cells.of(self.network, [view.pixels])
        return [face for face in map(view.outward, seen.faces()) if face.size <= largest]

    def confirm(self, pixels: Pixels, seen: Detection, *, any_roll: bool) -> Detection | None:
        evidence = self.evidence
        if seen.score >= (evidence.clear if any_roll else evidence.sure):
            return self._aligned(pixels, seen)
        close_up = CloseUp.of_face(pixels, seen)
        face = self._best(close_up, _CLOSE_UP, [seen.turn])
        # Each turn is another chance for a thing that is no face, so a mere hint gets none.
        if any_roll and (seen.score >= 0.35 or (face and face.score >= evidence.face)):
            face = self._upright(close_up, face)
        least = evidence.face if seen.score >= evidence.face else evidence.sure
        is_face = face and face.score >= least and face.size >= evidence.least_size
        return self._aligned(pixels, face) if face and is_face else None

    def filling(self, pixels: Pixels) -> Detection | None:
        close_up = CloseUp.of_picture(pixels)
        face = self._upright(close_up, self._best(close_up, _CLOSE_UP, [0]))
        return self._aligned(pixels, face) if face and face.score >= self.evidence.face else None

    def in_frame(self, pixels: Pixels, turn: float) -> list[Detection]:
        """At a third of a large frame's size, a face that is near enough to judge still shows."""
        longest = max(pixels.shape[:2])
        seen = self.scan(pixels, max(min(longest, 512), longest // 3), turn, math.inf)
        return [face for face in seen if face.score >= 0.6]

    def _upright(self, close_up: CloseUp, face: Detection | None) -> Detection | None:
        """The face as it was seen, unless one of seven other turns shows it clearly better.

        YuNet draws upright landmarks on a face at any roll, so only its score tells up from down.
        """
        score, turn = (face.score, face.turn) if face else (0, 0)
        if score >= self.evidence.clear:
            return face
        best = self._best(close_up, _GLANCE, [turn + x for x in range(45, 360, 45)])
        if not best or best.score < score - 0.03:  # A close-up scores only a little higher.
            return face
        # Landmarks follow only a third of the roll that is left.
        closer = CloseUp.of_face(close_up.pixels, best)
        rival = self._best(closer, _CLOSE_UP, [best.turn + 3 * best.lean])
        # At its best turn scenery scores up to 0.85. The nearer to 1, the smaller a clear lead.
        return rival if rival and rival.score > max(0.865, 1 - 0.85 * (1 - score)) else face

    def _best(self, close_up: CloseUp, size: int, turns: Sequence[float]) -> Detection | None:
        views = close_up.views(size, turns)
        seen = zip(views, cells.of(self.network, [view.pixels for view in views]), strict=True)
        faces = (view.outward(face) for view, each in seen if (face := each.central()))
        return max(faces, key=lambda face: face.score, default=None)

    def _aligned(self, pixels: Pixels, face: Detection) -> Detection:
        """With landmarks found again on the face as they align it, until it stands level.

        An embedder gains much from that. The mirror image's are averaged in, which steadies them.
        """
        region = CloseUp.of_face(pixels, face).region(_GLANCE)
        face = region.inward(face)
        for _ in range(3):
            warping = similarity(face.landmarks, _ALIGNED)
            square = warp(region.pixels, warping, (_GLANCE, _GLANCE))
            seen, twin = (x.central() for x in cells.of(self.network, [square, square[:, ::-1]]))
            if not (seen and twin):
                break
            reflected = twin.landmarks[[1, 0, 2, 4, 3]] * (-1, 1) + (_GLANCE - 1, 0)
            seen = replace(seen, landmarks=(seen.landmarks + reflected) / 2)
            face = replace(face, landmarks=seen.before(warping).landmarks)
            if abs(seen.lean) < 3:
                break
        return region.outward(face)
