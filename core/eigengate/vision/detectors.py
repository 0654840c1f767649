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
    # A face of `quality.MIN_SIDE` pixels still shows in a picture that is reduced by this factor.
    reduction: ClassVar[float] = 1
    _SURE_HITS: ClassVar[int] = 10
    # Correcting fewer degrees than this adds more error than it removes.
    _LEAST_LEAN: ClassVar[float] = 4

    def scan(self, pixels: Pixels, largest: int) -> list[Detection]:
        with self._classifier() as classifier:
            boxes = classifier.detectMultiScale(
                grey(pixels), 1.15, 2, minSize=(22, 22), maxSize=(largest, largest)
            )
        return [self._detection(np.array(box, float), 0) for box in boxes]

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
    reduction: ClassVar[float] = 1.7
    # Upright faces score about 0.93, and upside-down ones up to 0.91.
    _UPRIGHT: ClassVar[float] = 0.912 / _SURE

    @property
    def network(self) -> Network:
        return Network(self.weights, any_size=True)

    def scan(self, pixels: Pixels, largest: int) -> list[Detection]:
        outputs = self._run([pixels])
        likely = np.flatnonzero(outputs.scores[0] >= self._HINT)
        rectangles = outputs.rectangles(0, likely).astype(int).tolist()
        kept = cv2.dnn.NMSBoxes(rectangles, outputs.scores[0, likely].tolist(), self._HINT, 0.3)
        found = outputs.detections(0, likely[list(kept)], self._SURE) if len(kept) else []
        return [detection for detection in found if detection.size <= largest]

    def blind_spots(self, longest: int) -> list[tuple[float, int]]:
        """Large faces show upside down too, so one quarter turn serves a small picture."""
        return [(turn, 320) for turn in ((90,) if longest < 480 else (90, 270, 180))]

    def settled(self, detection: Detection) -> bool:
        """Whether a face is surely one, upright, and large enough for its landmarks to be near."""
        return self.is_upright(detection, lean=21) and detection.size >= 50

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
        side, outputs = len(squares[0]), self._run(squares)
        centres = (outputs.cells + outputs.boxes[..., :2]) * outputs.strides
        scores = outputs.scores * (np.abs(centres - side / 2).max(axis=2) < side / 4)
        return [
            outputs.detections(view, best, self._SURE)[0]
            if scores[view, best] >= self._LEAST
            else None
            for view, best in enumerate(scores.argmax(axis=1, keepdims=True))
        ]

    def _run(self, views: Sequence[Pixels]) -> "_Outputs":
        height, width = views[0].shape[:2]
        batch = np.zeros((len(views), 3, -(-height // 32) * 32, -(-width // 32) * 32), np.float32)
        for planes, view in zip(batch, views, strict=True):
            planes[:, :height, :width] = cv2.split(colour(view))[::-1]
        # A class score, an object score, a box and landmarks for each of three strides.
        parts = [x.reshape(len(views), -1, x.shape[2]) for x in runtime.run(self.network, batch)]
        kinds, objects, boxes, points = (np.hstack(parts[i : i + 3]) for i in (0, 3, 6, 9))
        return _Outputs(np.sqrt(kinds * objects)[..., 0], boxes, points, *_cells(*batch.shape[2:]))


@dataclass(frozen=True)
class _Outputs:
    """What YuNet says of c cells in v views.

    scores: (v, c).
    boxes, points: (v, c, 4) and (v, c, 10), in `strides` (c, 1) from `cells` (c, 2).
    """

    scores: NDArray[Any]
    boxes: NDArray[Any]
    points: NDArray[Any]
    cells: NDArray[np.float64]
    strides: NDArray[np.float64]

    def rectangles(self, view: int, at: NDArray[np.intp]) -> NDArray[np.float64]:
        """(n, 4) left, top, width and height."""
        boxes, strides = self.boxes[view, at], self.strides[at]
        sizes = np.exp(boxes[..., 2:]) * strides
        return np.hstack([(self.cells[at] + boxes[..., :2]) * strides - sizes / 2, sizes])

    def detections(self, view: int, leaders: NDArray[np.intp], sure: float) -> list[Detection]:
        """The face that each leading cell shows. One cell's landmarks jitter, so all the cells
        that draw much the same box vote on them, by their scores."""
        scores = self.scores[view]
        best = scores[leaders, None]
        voters = np.flatnonzero(scores >= best.min() / 2)
        drawn = self.rectangles(view, voters)
        led = drawn[voters.searchsorted(leaders), None]
        agree = np.abs(drawn - led).max(axis=2) < 0.3 * led[..., 2:].max(axis=2)
        votes = scores[voters] * (agree & (scores[voters] >= best / 2))
        votes /= votes.sum(axis=1, keepdims=True)
        points = (np.tile(self.cells[voters], 5) + self.points[view, voters]) * self.strides[voters]
        corners = led.reshape(-1, 2, 2).cumsum(axis=1)
        landmarks = (votes @ points).reshape(-1, 5, 2)
        return list(map(Detection, corners, landmarks, (best[:, 0] / sure).tolist()))


@functools.lru_cache(16)
def _cells(height: int, width: int) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The (column, row) of each of YuNet's outputs, and its stride."""
    grids = {s: np.mgrid[: height // s, : width // s][::-1].reshape(2, -1).T for s in (8, 16, 32)}
    strides = [np.full((len(grid), 1), float(stride)) for stride, grid in grids.items()]
    return np.vstack(list(grids.values())).astype(float), np.vstack(strides)


Detector = Cascade | YuNet
"""Either one says what evidence a search needs.

A second face needs `second_face_score`, and one seen only after a turn needs `turned_face_score`.
What a scan gives under `faint_score` is no face unless a closer look shows one, and
turns are tried from `rolled_score` on. A quick search takes the scan's word for a bystander from
`bystander_score` on.
"""
