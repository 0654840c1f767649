"""The two face detectors, each run once on the pixels that it is given."""

import functools
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ClassVar, TypeVar

import cv2
import numpy as np
from numpy.typing import NDArray

from eigengate.vision import roll
from eigengate.vision.alignment import PORTRAIT, Affine, colour, grey
from eigengate.vision.face import PIXELS_SHAPE, Landmarks
from eigengate.vision.networks import runtime
from eigengate.vision.networks.catalog import Network
from eigengate.vision.pictures import Pixels

CLOSE_UP = 160
"""The side of a square that shows one face, centred."""

_Network = TypeVar("_Network")
_idle: dict[str, list[Any]] = {}


@dataclass(frozen=True)
class Detection:
    """`corners` is 2 × (x, y), the box's top left and bottom right. `score` 1 is sure enough.

    `turn` is the roll that was undone for the detector. The box is rolled so about its centre. A
    quick search marks a face `is_settled` if it needs no further look.
    """

    corners: NDArray[np.float64]
    landmarks: Landmarks
    score: float
    turn: float = 0
    is_settled: bool = False

    @functools.cached_property
    def centre(self) -> NDArray[np.float64]:
        return np.asarray((self.corners[0] + self.corners[1]) / 2)

    @functools.cached_property
    def size(self) -> float:
        return float(max(self.corners[1] - self.corners[0]))

    @property
    def bounds(self) -> NDArray[np.float64]:
        """The corners of the unrolled box around the ellipse that fills this one."""
        axes = roll.undoing(self.turn, self.centre, self.centre)[:, :2]
        half = np.linalg.norm(axes * (self.corners[1] - self.centre), axis=1)
        return np.array([self.centre - half, self.centre + half])

    def before(self, turning: Affine) -> "Detection":
        """What was seen in a turned picture, as it lay before the `turning`."""
        back = np.asarray(cv2.invertAffineTransform(turning), float)
        shift = roll.mapped(self.centre - 0.5, back) + 0.5 - self.centre
        turn = self.turn + float(np.degrees(np.arctan2(back[1, 0], back[0, 0])))
        return Detection(self.corners + shift, roll.mapped(self.landmarks, back), self.score, turn)

    @property
    def lean(self) -> float:
        """The roll of the landmarks as the detector saw them."""
        return (roll.of_landmarks(self.landmarks) - self.turn + 180) % 360 - 180

    def moved(
        self, scale: NDArray[np.float64] | float, shift: NDArray[np.float64] | float = 0.0
    ) -> "Detection":
        # Landmarks count from the centre of the first pixel, and corners from its edge.
        landmarks = (self.landmarks + 0.5) * scale + shift - 0.5
        return replace(self, corners=self.corners * scale + shift, landmarks=landmarks)


@contextmanager
def _borrowed(key: str, load: Callable[[], _Network]) -> Iterator[_Network]:
    """OpenCV's detectors keep their buffers inside, so one serves one thread at a time."""
    idle = _idle.setdefault(key, [])
    try:
        network = idle.pop()
    except IndexError:
        network = load()
    yield network
    idle.append(network)


@dataclass(frozen=True)
class Cascade:
    """Viola and Jones's detector, as trained by Lienhart and shipped with OpenCV."""

    name: ClassVar[str] = "cascade"
    second_face_score: ClassVar[float] = 3
    turned_face_score: ClassVar[float] = 3
    faint_score: ClassVar[float] = 0
    rolled_score: ClassVar[float] = 0
    bystander_score: ClassVar[float] = math.inf
    least_size: ClassVar[int] = 22
    _SURE_HITS: ClassVar[int] = 10
    # Correcting fewer degrees than this adds more error than it removes.
    _LEAST_LEAN: ClassVar[float] = 4

    def scan(self, pixels: Pixels, largest: int) -> list[Detection]:
        with self._classifier() as classifier:
            boxes = classifier.detectMultiScale(
                grey(pixels), 1.15, 2, minSize=(self.least_size,) * 2, maxSize=(largest, largest)
            )
        return [self._detection(np.array(box, float), 0) for box in boxes]

    def fine_side(self, longest: int, *, quick: bool) -> int:
        """The side at which a face of `quality.MIN_SIDE` pixels still shows at least faintly."""
        return max(longest, 192)

    def blind_spots(self, longest: int) -> list[tuple[float, int]]:
        """Rolls that a scan misses, each with the size at which a picture is scanned for it."""
        return [(-20, 160), (20, 160)]  # Together they cost less than the upright scan.

    def settled(self, detection: Detection) -> bool:
        """Never: a scan's boxes jitter, and some are no faces."""
        return False

    def lean(self, detection: Detection) -> float:
        """The roll that is left once the detection's turn is undone."""
        return detection.lean

    def is_upright(self, detection: Detection) -> bool:
        """Never: any lean shifts the cascade's box."""
        return False

    def inspect(self, close_up: Pixels, *, mirror: bool) -> Detection | None:
        """Averages every window that fires, in fine steps. The face's symmetry gives its roll."""
        hits = []
        for mirrored in (False, True) if mirror else (False,):
            view = grey(close_up)[:, :: -1 if mirrored else 1]
            with self._classifier() as classifier:
                fired = classifier.detectMultiScale(
                    view, 1.05, 0, minSize=(66, 66), maxSize=(130, 130)
                )
            for x, y, side, _ in fired:
                hits.append((CLOSE_UP - x - side if mirrored else x, y, side, side))
        if not hits:
            return None
        boxes = np.array(hits, float)
        centres = boxes[:, :2] + boxes[:, 2:] / 2
        apart = np.abs(centres[:, None] - centres).max(axis=2)
        agreeing = boxes[apart[apart.sum(axis=1).argmin()] < CLOSE_UP / 10]
        box = agreeing.mean(axis=0)
        face = self._detection(box, len(agreeing) / self._SURE_HITS)
        x, y, side, _ = np.rint(box).astype(int)
        lean = roll.of_symmetry(grey(close_up)[y : y + side, x : x + side])
        if abs(lean) < self._LEAST_LEAN:
            return face
        leaning = roll.undoing(-lean, face.centre - 0.5, face.centre - 0.5)
        return replace(face, landmarks=roll.mapped(face.landmarks, leaning))

    @staticmethod
    def _detection(box: NDArray[np.float64], score: float) -> Detection:
        corners = np.array([box[:2], box[:2] + box[2:]])
        portrait = 0.85 * box[2] * np.array([1, PIXELS_SHAPE[0] / PIXELS_SHAPE[1]])
        return Detection(corners, corners.mean(axis=0) + (PORTRAIT - 0.5) * portrait - 0.5, score)

    @staticmethod
    def _classifier() -> AbstractContextManager["cv2.CascadeClassifier"]:
        path = Path(cv2.__file__).with_name("data") / "haarcascade_frontalface_alt2.xml"
        return _borrowed("cascade", lambda: cv2.CascadeClassifier(str(path)))


@dataclass(frozen=True)
class YuNet:
    """Wu, Peng and Yu's network, which also gives landmarks."""

    weights: Path
    name: ClassVar[str] = "yunet"
    second_face_score: ClassVar[float] = 1.12
    _SURE: ClassVar[float] = 0.7
    _LEAST: ClassVar[float] = 0.3
    _HINT: ClassVar[float] = 0.1
    # At its best turn, scenery scores up to 0.85, and a masked face about 0.9.
    turned_face_score: ClassVar[float] = 0.865 / _SURE
    faint_score: ClassVar[float] = 0.6 / _SURE
    rolled_score: ClassVar[float] = 0.35 / _SURE
    bystander_score: ClassVar[float] = 0.83 / _SURE
    least_size: ClassVar[int] = 12
    # Upright faces score about 0.93, and upside-down ones up to 0.91.
    _UPRIGHT: ClassVar[float] = 0.912 / _SURE

    @property
    def network(self) -> Network:
        return Network(self.weights, is_yunet=True)

    def scan(self, pixels: Pixels, largest: int) -> list[Detection]:
        (cells,) = self._run([pixels])
        rectangles, scores = cells.rectangles.astype(int).tolist(), cells.scores.tolist()
        found = cells.detections(list(cv2.dnn.NMSBoxes(rectangles, scores, 0, 0.3)), self._SURE)
        return [detection for detection in found if detection.size <= largest]

    def fine_side(self, longest: int, *, quick: bool) -> int:
        """Halving is the cheapest reduction, and loses only the hardest of the smallest faces."""
        return max(longest // 2, 128) if quick else max(round(longest / 1.7), 192)

    def blind_spots(self, longest: int) -> list[tuple[float, int]]:
        """Large faces show upside down too, so one quarter turn serves a small picture."""
        return [(turn, 320) for turn in ((90,) if longest < 480 else (90, 270, 180))]

    def settled(self, detection: Detection) -> bool:
        """Whether a face is surely one, upright, and large enough for its landmarks to be near."""
        return self.is_upright(detection, lean=21) and detection.size >= 32

    def lean(self, detection: Detection) -> float:
        """The roll that is left. YuNet's landmarks follow only a third of it."""
        return 3 * detection.lean

    def is_upright(self, detection: Detection, lean: float = 12) -> bool:
        """Whether a face is clear as it lies. Levelling a natural lean adds nothing to a match."""
        clear = detection.score >= self._UPRIGHT and not detection.turn
        return clear and abs(self.lean(detection)) < lean

    def other_turns(self, score: float) -> tuple[float, ...]:
        """The turns from which a face of this score might look better."""
        return () if score >= self._UPRIGHT else tuple(range(45, 360, 45))

    def convincing(self, score: float, over: float) -> bool:
        """Whether one score clearly beats another. The nearer to certain, the less that takes."""
        certain = 1 / self._SURE
        return score >= self.second_face_score and certain - score < 0.85 * (certain - over)

    def inspect(self, close_up: Pixels, *, mirror: bool) -> Detection | None:
        """With `mirror`, the mirror image's landmarks are averaged in, which steadies them."""
        if not mirror:
            return self.central([close_up])[0]
        detection, twin = self.central([close_up, close_up[:, ::-1]])
        if not (detection and twin):
            return detection
        reflected = twin.landmarks[[1, 0, 2, 4, 3]] * (-1, 1) + (len(close_up) - 1, 0)
        return replace(detection, landmarks=(detection.landmarks + reflected) / 2)

    def central(self, squares: Sequence[Pixels]) -> list[Detection | None]:
        """The likeliest face near the middle of each of several equal squares."""
        side, found = len(squares[0]), list[Detection | None]()
        for cells in self._run(squares):
            centres = cells.rectangles[:, :2] + cells.rectangles[:, 2:] / 2
            scores = cells.scores * (np.abs(centres - side / 2) < side / 4).all(axis=1)
            is_seen = scores.max(initial=0) >= self._LEAST
            found += cells.detections([int(scores.argmax())], self._SURE) if is_seen else [None]
        return found

    def _run(self, views: Sequence[Pixels]) -> Iterator["_Cells"]:
        height, width = views[0].shape[:2]
        batch = np.zeros((len(views), -(-height // 32) * 32, -(-width // 32) * 32, 3), np.uint8)
        for padded, view in zip(batch, views, strict=True):
            padded[:height, :width] = colour(view)
        grid = _grid(*batch.shape[1:3])
        for scores, places in zip(*runtime.run(self.network, batch), strict=True):
            (at,) = (scores >= self._HINT).nonzero()
            places, cells = places[at], grid[at]
            places[:, 2:4] = np.exp(places[:, 2:4])
            places = places * cells[:, 14:] + cells[:, :14]
            places[:, :2] -= places[:, 2:4] / 2
            yield _Cells(scores[at], places[:, :4], places[:, 4:])


@dataclass(frozen=True)
class _Cells:
    """What the n cells of YuNet that see anything say, in pixels.

    rectangles: (n, 4) left, top, width and height.
    points: (n, 10) the landmarks.
    """

    scores: NDArray[Any]
    rectangles: NDArray[np.float64]
    points: NDArray[np.float64]

    def detections(self, leaders: list[int], sure: float) -> list[Detection]:
        """The face that each leading cell shows. One cell's landmarks jitter, so all the cells
        that draw much the same box vote on them, by their scores."""
        best, led = self.scores[leaders, None], self.rectangles[leaders, None]
        agree = np.abs(self.rectangles - led).max(axis=2) < 0.3 * led[..., 2:].max(axis=2)
        votes = self.scores * (agree & (self.scores >= best / 2))
        landmarks = (votes @ self.points / votes.sum(axis=1, keepdims=True)).reshape(-1, 5, 2)
        corners = led.reshape(-1, 2, 2).cumsum(axis=1)
        return list(map(Detection, corners, landmarks, (best[:, 0] / sure).tolist()))


@functools.lru_cache(16)
def _grid(height: int, width: int) -> NDArray[np.float64]:
    """(c, 15) the origin of each number in a cell's box and landmarks, and last its stride."""
    rows = []
    for stride in (8, 16, 32):
        corners = np.mgrid[:height:stride, :width:stride][::-1].reshape(2, -1).T
        rows.append(np.hstack([corners, 0 * corners, *[corners] * 5, 0 * corners[:, :1] + stride]))
    return np.vstack(rows).astype(float)


Detector = Cascade | YuNet
"""Either one says what evidence a search needs.

A second face needs `second_face_score`, and one seen only after a turn needs `turned_face_score`.
What a scan gives under `faint_score` is no face unless a closer look shows one, and
turns are tried from `rolled_score` on. A quick search takes the scan's word for a bystander from
`bystander_score` on. A scan shows no face of fewer pixels than `least_size`.
"""
