"""Where a finder looks: the whole picture small, then finer if need be, then turned."""

import math

import numpy as np

from eigengate.vision import pictures
from eigengate.vision.face import MAX_FACES, MIN_SIDE
from eigengate.vision.finding import roll
from eigengate.vision.finding.alignment import extent
from eigengate.vision.finding.detection import Detection, Finder
from eigengate.vision.networks import threads
from eigengate.vision.pictures import Picture

# Any busy scene has faint detections, and a closer look at each would cost more than the scan.
_MOST_FAINT = 4
# A face's box spans about this many pixels of an embedder's input.
_EMBEDDED_SIDE = 100


def search(
    finder: Finder, picture: Picture, data: bytes = b"", *, nearest: bool = False
) -> tuple[Picture, list[Detection]]:
    """The faces, largest first, and the picture that they lie in.

    A reduced `picture` is decoded again from its file's `data`, if a scan or a face needs more.
    With `nearest`, faces under half the largest may be missed.
    """
    faces = _Search(finder, picture, data, nearest)
    faces.scan_ever_finer(0)
    for turn, side in finder.blind_spots(faces.longest):
        if not faces.found:
            faces.scan(side, turn)
    if faces.found and (quarter := roll.rounded(faces.found[0].turn, 45)):
        # The whole picture may be turned, and then a scan misses most small faces.
        faces.scan_ever_finer(quarter)
    least = min(finder.evidence.sure, max((face.score for face in faces.found), default=0))
    faces.found = [face for face in faces.found if face.score >= least]
    if sizes := sorted(face.size for face in faces.found)[-MAX_FACES:]:
        faces.enlarge(min(faces.decoded * _EMBEDDED_SIDE / sizes[0], 2048))
    pixels = faces.picture.pixels
    return faces.picture, sorted(faces.found, key=lambda x: -np.ptp(x.within(pixels), 0).prod())


class _Search:
    """The faces `found` so far in a `picture`, whose file has that `longest` side."""

    def __init__(self, finder: Finder, picture: Picture, data: bytes, nearest: bool) -> None:
        self.found: list[Detection] = []
        self.picture, self.longest = picture, max(picture.width, picture.height)
        self._finder, self._data, self._nearest = finder, data, nearest

    @property
    def decoded(self) -> int:
        """The longer side of the pixels."""
        return int(max(self.picture.pixels.shape[:2]))

    def enlarge(self, side: float) -> None:
        """Halves the file no further than to that side, and places the faces in it anew."""
        if self.decoded >= min(side, self.longest):
            return
        coarse = extent(self.picture.pixels)
        self.picture = pictures.decode(self._data, 2 * math.ceil(side), halving=True)
        pixels, most = self.picture.pixels, 2 * MAX_FACES
        self.found = [face.moved(extent(pixels) / coarse) for face in self.found]
        self.found[:most] = threads.together(
            lambda x: self._finder.confirm(pixels, x, any_roll=False) or x, self.found[:most]
        )

    def scan_ever_finer(self, turn: float) -> None:
        least = math.inf  # The smallest face that a scan has shown, as a share of the longer side.
        for side in self._finder.sides(self.longest):
            self.enlarge(min(2 * side, 1280))  # A closer look needs more pixels than the scan.
            self.scan(side, turn, 2.2 * least * self.decoded)  # The rest were plain before.
            if not self.found and least == math.inf:
                self._add(self._finder.filling(self.picture.pixels))
            least = self._finder.evidence.least_size / side
            if self._is_complete(least):
                return

    def _is_complete(self, least: float) -> bool:
        """Whether nobody who matters is likely to be smaller than that."""
        sure = self._finder.evidence.sure
        sizes = [face.size / self.decoded for face in self.found if face.score >= sure]
        if not sizes:
            return False
        is_portrait, is_fine = min(sizes) > 1 / 6, round(least * self.longest) <= MIN_SIDE
        # Behind a face that only just showed, or that stands far behind another, there may be more.
        shows_all = is_fine and min(sizes) > max(1.25 * least, max(sizes) / 3)
        return is_portrait or shows_all or (self._nearest and max(sizes) >= 2 * least)

    def scan(self, side: int, turn: float, largest: float = math.inf) -> None:
        seen = self._finder.scan(self.picture.pixels, side, turn, largest)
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
        pixels = self.picture.pixels
        for face in threads.together(
            lambda x: self._finder.confirm(pixels, x, any_roll=x.size >= near), wanted
        ):
            self._add(face)

    def _add(self, face: Detection | None) -> None:
        if face and self._is_new(face):
            self.found.append(face)

    def _is_new(self, face: Detection) -> bool:
        return not any(map(face.covers, self.found))
