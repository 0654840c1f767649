"""Reading YuNet's output: each cell of three grids gives a score, a box and landmarks."""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from eigengate.vision.extractor import Pixels
from eigengate.vision.finding.alignment import Points, colour
from eigengate.vision.finding.detection import Detection
from eigengate.vision.networks import runtime
from eigengate.vision.networks.catalog import Network

# A rolled or tiny face may score no more than this.
_FAINT = 0.1


@dataclass(frozen=True)
class Cells:
    """What the n cells that see anything in one view say, in its pixels.

    rectangles: (n, 4) left, top, width and height.
    points: (n, 10) the landmarks.
    """

    side: int
    scores: NDArray[Any]
    rectangles: Points
    points: Points

    def faces(self) -> list[Detection]:
        rectangles, scores = self.rectangles.astype(int).tolist(), self.scores.tolist()
        return self._led_by(list(cv2.dnn.NMSBoxes(rectangles, scores, _FAINT, 0.3)))

    def central(self) -> Detection | None:
        """The likeliest face near the middle of a square view."""
        centres = self.rectangles[:, :2] + self.rectangles[:, 2:] / 2
        scores = self.scores * (np.abs(centres - self.side / 2) < self.side / 4).all(axis=1)
        return self._led_by([int(scores.argmax())])[0] if scores.max(initial=0) >= 0.3 else None

    def _led_by(self, leaders: list[int]) -> list[Detection]:
        """The face that each leading cell shows. One cell's landmarks jitter, so all the cells
        that draw much the same box vote on them, by their scores."""
        best, led = self.scores[leaders, None], self.rectangles[leaders, None]
        agree = np.abs(self.rectangles - led).max(axis=2) < 0.3 * led[..., 2:].max(axis=2)
        votes = self.scores * (agree & (self.scores >= best / 2))
        landmarks = (votes @ self.points / votes.sum(axis=1, keepdims=True)).reshape(-1, 5, 2)
        corners = led.reshape(-1, 2, 2).cumsum(axis=1)
        return list(map(Detection, corners, landmarks, best[:, 0].tolist()))


def of(network: Network, views: Sequence[Pixels]) -> Iterator[Cells]:
    """For each of several views of one size."""
    height, width = views[0].shape[:2]
    batch = np.zeros((len(views), -(-height // 32) * 32, -(-width // 32) * 32, 3), np.uint8)
    for padded, view in zip(batch, views, strict=True):
        padded[:height, :width] = colour(view)
    grid = _grid(*batch.shape[1:3])
    for scores, places in zip(*runtime.run(network, batch), strict=True):
        (at,) = (scores >= _FAINT).nonzero()
        places, origins = places[at], grid[at]
        places[:, 2:4] = np.exp(places[:, 2:4])
        places = places * origins[:, 14:] + origins[:, :14]
        places[:, :2] -= places[:, 2:4] / 2
        yield Cells(height, scores[at], places[:, :4], places[:, 4:])


@functools.lru_cache(16)
def _grid(height: int, width: int) -> Points:
    """(c, 15) the origin of each number in a cell's box and landmarks, and last its stride."""
    rows = []
    for stride in (8, 16, 32):
        corners = np.mgrid[:height:stride, :width:stride][::-1].reshape(2, -1).T
        rows.append(np.hstack([corners, 0 * corners, *[corners] * 5, 0 * corners[:, :1] + stride]))
    return np.vstack(rows).astype(float)
