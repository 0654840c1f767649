"""Where a detector looks: the whole picture small, then finer if need be, then turned."""

from dataclasses import dataclass, replace

import numpy as np

from eigengate.vision import roll
from eigengate.vision.close_ups import CloseUp, Pair, Region, brightened, extent
from eigengate.vision.detectors import CLOSE_UP, Detection, Detector, YuNet
from eigengate.vision.networks import threads
from eigengate.vision.pictures import Pixels

MAX_FACES = 32
_FINEST = 1280
_COARSEST = 320
# Any busy scene has faint detections, and each one that is followed up costs as much as a scan.
_MOST_FAINT, _MOST_TINY = 2, 4
# Beside a face this small, there may be smaller ones that only the finest scan shows.
_SMALL = 30
# A rolled face of so few pixels in a scan does not show at all.
_TINY = 20
# A finer scan takes the faces that had up to this many pixels in the one before.
_OVERLAP = 48
_DEFERRED = 32
# A larger face would show plainly, so a faint one of over this many pixels is no hint of it.
_HINTED = 32


@dataclass(frozen=True)
class Haste:
    """What a search may leave undone.

    quick: a clear face goes without a second look. It then serves as a probe, but not for storing.
    nearest: faces under half the size of the largest may be missed.
    """

    quick: bool = False
    nearest: bool = False


THOROUGH = Haste()


def search(detector: Detector, pixels: Pixels, haste: Haste = THOROUGH) -> list[Detection]:
    """The faces, largest first."""
    faces = _Search(detector, pixels, haste)
    faces.scan_ever_finer(0)
    if not faces.found:
        faces.scan_blind_spots()
    if faces.found and (quarter := roll.rounded(faces.found[0].turn, 45)):
        # The whole picture may be turned, and then a scan misses most small faces.
        faces.scan_ever_finer(quarter)
    # A false second face would cost the picture its enrolment, so it needs more evidence.
    least = min(detector.second_face_score, max((s.score for s in faces.found), default=0))
    found = [detection for detection in faces.found if detection.score >= least]
    found.sort(key=lambda detection: -np.prod(np.diff(clipped(detection, pixels), axis=0)))
    return found


def clipped(detection: Detection, pixels: Pixels) -> Pair:
    return np.clip(detection.bounds, 0, extent(pixels))


class _Search:
    """The faces `found` so far in one picture."""

    def __init__(self, detector: Detector, pixels: Pixels, haste: Haste) -> None:
        self.found: list[Detection] = []
        self._detector, self._pixels = detector, pixels
        self._quick, self._nearest = haste.quick, haste.nearest
        self._longest = max(pixels.shape[:2])

    def scan_ever_finer(self, turn: float) -> None:
        detector, longest = self._detector, self._longest
        side = min(detector.fine_side(longest, quick=self._quick), _FINEST)
        first = side if side <= (1.3 if self._quick else 1) * _COARSEST else _COARSEST
        region, seen = self._seen(first, 2 * _COARSEST, turn)
        # A finer scan places a small face better, and may spare it a closer look.
        sure = [s for s in seen if s.score >= detector.bystander_score]
        likely = sure or [s for s in seen if s.score >= detector.rolled_score]
        suffices = self._nearest and any(s.size >= 2 * detector.least_size for s in sure)
        defers = self._quick and side > first and not suffices
        defers = defers and any(s.size < _DEFERRED for s in likely)
        hints = self._take(region, [s for s in seen if s.size >= _DEFERRED] if defers else seen)
        if not (self.found or defers):
            filling = CloseUp.of_picture(detector, self._pixels).look()
            self._add(filling and self._closer(filling))
        if self._shows_the_nearest(first):
            return
        # Faces this large make a portrait, in which anyone too small to be seen is a bystander.
        if not defers and (self._smallest > longest / 6 or longest <= 1.2 * first):
            return
        if side > first:
            hints = self._scan(side, _OVERLAP * side // first, turn)
            if self._shows_the_nearest(side):
                return
        finest = min(longest, _FINEST)
        if self._smallest > _SMALL or finest < 1.1 * side:
            self._follow_up_tiny(hints)
        if self._smallest <= _SMALL and finest >= 1.1 * side:
            self._scan(finest, _OVERLAP * finest // side, turn)

    @property
    def _sure_sizes(self) -> list[float]:
        sure = self._detector.second_face_score
        return [face.size for face in self.found if face.score >= sure] or [0]

    @property
    def _smallest(self) -> float:
        return min(self._sure_sizes)

    def _shows_the_nearest(self, side: int) -> bool:
        """Whether only those are wanted, and a scan at that side cannot have missed them."""
        least = 2 * self._detector.least_size
        return self._nearest and max(self._sure_sizes) * side / self._longest >= least

    def scan_blind_spots(self) -> None:
        """Looks, coarsely only, for faces at the rolls that a scan misses."""
        for turn, side in self._detector.blind_spots(self._longest):
            self._scan(side, 2 * _COARSEST, turn)
            if self.found:
                return
        filling = CloseUp.of_picture(self._detector, self._pixels).turned(None, (90, 180, 270))
        self._add(filling and self._closer(filling))

    def _scan(self, side: int, largest: int, turn: float) -> list[Detection]:
        return self._take(*self._seen(side, largest, turn))

    def _seen(self, side: int, largest: int, turn: float) -> tuple[Region, list[Detection]]:
        """The picture at that side, and what the detector sees there once it is turned."""
        detector, longest = self._detector, self._longest
        scale = min(side / longest, max(1, CLOSE_UP / longest))
        region = Region.of(self._pixels, scale, quick=isinstance(detector, YuNet))
        view, affine = roll.undone(brightened(region.pixels), turn)
        seen = detector.scan(view, largest)
        return region, [s.before(affine) for s in seen] if turn else seen

    def _take(self, region: Region, seen: list[Detection]) -> list[Detection]:
        """Adds the faces among what was seen. Returns hints of tiny ones, the likeliest first."""
        detector = self._detector
        plain = [s for s in seen if s.score >= detector.faint_score]
        plain.sort(key=lambda detection: -detection.size)

        def confirmed(detection: Detection) -> Detection | None:
            face = region.outward(detection)
            if self._quick and self._is_beside_another(face):
                return self._bystander(face)
            # Landmarks drift when the face has no room around it.
            roomy = detection.size < 0.7 * min(region.pixels.shape[:2])
            if self._quick and roomy and detector.settled(detection):
                return replace(face, is_settled=True)
            return self._closer(face)

        # The largest goes first, since it shows which way is up.
        for some in (plain[:1], plain[1 : 2 * MAX_FACES]):
            least = 0.4 * self._nearest * max(self._sure_sizes)
            new = [s for s in some if (x := region.outward(s)).size >= least and self._is_new(x)]
            for face in threads.together(confirmed, new):
                self._add(face)
        # The rest are only counted, so the scan's word is taken for them.
        for detection in plain[2 * MAX_FACES :]:
            self._add(region.outward(detection))
        faint = sorted((s for s in seen if s.score < detector.faint_score), key=lambda s: -s.score)
        rolled = [s for s in faint if s.size > _TINY and s.score >= detector.rolled_score]
        self._follow_up_rolled(list(map(region.outward, rolled)))
        return [region.outward(s) for s in faint if s.size <= _HINTED]

    def _is_beside_another(self, face: Detection) -> bool:
        """Whether an upright face is no smaller, which makes this one upright too."""
        return any(face.size < 1.15 * other.size for other in self.found if not other.turn)

    def _bystander(self, face: Detection) -> Detection | None:
        """The scan's word is taken for a fairly sure one, and the rest are not turned."""
        if face.score >= self._detector.bystander_score:
            return replace(face, is_settled=True)
        seen = CloseUp.of_face(self._detector, self._pixels, face).look(face.turn)
        return seen and replace(seen, is_settled=True)

    def _follow_up_tiny(self, faint: list[Detection]) -> None:
        """A face may be faint only because the scan gave it few pixels."""
        for face in threads.together(self._glanced, list(filter(self._is_new, faint))[:_MOST_TINY]):
            self._add(face)

    def _glanced(self, faint: Detection) -> Detection | None:
        seen = CloseUp.of_face(self._detector, self._pixels, faint).glance(faint.turn)
        return self._closer(seen) if seen and seen.score >= self._detector.faint_score else None

    def _follow_up_rolled(self, faint: list[Detection]) -> None:
        """A faint detection may be a rolled face. Beside far larger faces, it is a bystander."""
        least = max((face.size for face in self.found), default=0) / 2
        for detection in [s for s in faint if s.size >= least and self._is_new(s)][:_MOST_FAINT]:
            turned = CloseUp.of_face(self._detector, self._pixels, detection).turned(detection)
            self._add(self._weighed(turned, None))

    def _closer(self, face: Detection) -> Detection | None:
        close_up = CloseUp.of_face(self._detector, self._pixels, face)
        first = close_up.look(face.turn)
        return self._weighed(close_up.upright(first), first)

    def _weighed(self, face: Detection | None, first: Detection | None) -> Detection | None:
        """Each turn is another chance for a thing that is no face, so only a high score counts."""
        if not face or not face.turn or face.score >= self._detector.turned_face_score:
            return face
        return replace(face, score=first.score) if first and not first.turn else None

    def _add(self, face: Detection | None) -> None:
        if face and face.score >= 1 and self._is_new(face):
            self.found.append(face)

    def _is_new(self, face: Detection) -> bool:
        return all(
            np.abs(face.centre - other.centre).max() >= 0.4 * max(face.size, other.size)
            for other in self.found
        )
