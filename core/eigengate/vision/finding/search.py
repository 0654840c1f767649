"""Where a finder looks: the whole picture small, then finer if need be, then turned."""

import math

import numpy as np

from eigengate.vision.extractor import Pixels
from eigengate.vision.face import MAX_FACES, MIN_SIDE
from eigengate.vision.finding import roll
from eigengate.vision.finding.detection import Detection, Finder
from eigengate.vision.networks import threads

# Any busy scene has faint detections, and a closer look at each would cost more than the scan.
_MOST_FAINT = 4


def search(
    finder: Finder, pixels: Pixels, scale: float = 1, *, nearest: bool = False
) -> tuple[list[Detection], bool]:
    """The faces, largest first, in a picture at that `scale` of its file, and if those seem all.

    With `nearest`, those under half the largest may be missed.
    """
    faces = _Search(finder, pixels, MIN_SIDE * scale, nearest)
    faces.scan_ever_finer(0)
    for turn, side in finder.blind_spots(max(pixels.shape[:2])):
        if not faces.found:
            faces.scan(side, turn)
    if faces.found and (quarter := roll.rounded(faces.found[0].turn, 45)):
        # The whole picture may be turned, and then a scan misses most small faces.
        faces.scan_ever_finer(quarter)
    least = min(finder.evidence.sure, max((face.score for face in faces.found), default=0))
    found = (face for face in faces.found if face.score >= least)
    ranked = sorted(found, key=lambda face: -np.ptp(face.within(pixels), axis=0).prod())
    return ranked, faces.is_complete(MIN_SIDE, MIN_SIDE)


class _Search:
    """The faces `found` so far in one picture."""

    def __init__(self, finder: Finder, pixels: Pixels, usable: float, nearest: bool) -> None:
        self.found: list[Detection] = []
        self._finder, self._pixels, self._nearest = finder, pixels, nearest
        self._longest, self._usable = max(pixels.shape[:2]), usable

    def scan_ever_finer(self, turn: float) -> None:
        least = math.inf  # The smallest face, in the picture's pixels, that a scan has shown.
        for side in self._finder.sides(self._longest):
            self.scan(side, turn, largest=2.2 * least)  # The rest were plain in the scan before.
            if not self.found and least == math.inf:
                self._add(self._finder.filling(self._pixels))
            least = self._finder.evidence.least_size * self._longest / side
            if self.is_complete(least, self._usable):
                return

    def is_complete(self, least: float, usable: float) -> bool:
        """Whether nobody who matters is likely to be smaller than `least`."""
        sizes = [face.size for face in self.found if face.score >= self._finder.evidence.sure]
        if not sizes:
            return False
        is_portrait = min(sizes) > self._longest / 6
        # Behind a face that only just showed, or that stands far behind another, there may be more.
        shows_all = least <= usable and min(sizes) > max(1.25 * least, max(sizes) / 3)
        return is_portrait or shows_all or (self._nearest and max(sizes) >= 2 * least)

    def scan(self, side: int, turn: float, largest: float = math.inf) -> None:
        seen = self._finder.scan(self._pixels, side, turn, largest)
        score = self._finder.evidence.face
        plain = sorted((x for x in seen if x.score >= score), key=lambda x: -x.size)
        faint = sorted((x for x in seen if x.score < score), key=lambda x: -x.score)
        self._confirm(plain[:1])  # The largest sets the scale by which the others matter.
        self._confirm(plain[1 : 2 * MAX_FACES])
        for face in plain[2 * MAX_FACES :]:  # These are only counted, on the scan's word.
            self._add(face)
        self._confirm(list(filter(self._is_new, faint))[:_MOST_FAINT])

    def _confirm(self, seen: list[Detection]) -> None:
        """Only those who stand about as near as the nearest are tried at every roll."""
        near = 0.4 * max((face.size for face in self.found), default=0)
        wanted = [x for x in seen if (x.size >= near or not self._nearest) and self._is_new(x)]
        for face in threads.together(
            lambda x: self._finder.confirm(self._pixels, x, any_roll=x.size >= near), wanted
        ):
            self._add(face)

    def _add(self, face: Detection | None) -> None:
        if face and self._is_new(face):
            self.found.append(face)

    def _is_new(self, face: Detection) -> bool:
        return not any(map(face.covers, self.found))
