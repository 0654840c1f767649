"""Which way up a camera is mounted, as the faces before it show."""

import math
from collections import deque

from eigengate.vision.extractor import Pixels
from eigengate.vision.finding.detection import Detection, Finder


class Orientation:
    """`turn` is the quarter turn that most of the latest clear faces had."""

    def __init__(self) -> None:
        self.turn = 0
        self._votes: deque[int] = deque(maxlen=5)
        self._tried_at = -math.inf

    def faces(self, finder: Finder, pixels: Pixels, seconds: float) -> list[Detection]:
        """As `Finder.in_frame`. Now and then, a frame with no clear face is tried at every turn."""
        seen = {self.turn: finder.in_frame(pixels, self.turn)}

        def score(turn: int) -> float:
            return max((face.score for face in seen[turn]), default=0)

        is_settled = self._votes.count(self.turn) == len(self._votes) > 2
        if seconds - self._tried_at < (10 if is_settled else 1):
            return seen[self.turn]
        self._tried_at = seconds
        if score(self.turn) < finder.evidence.clear:
            seen |= {x: finder.in_frame(pixels, x) for x in (0, 90, 180, 270) if x != self.turn}
        best = max(seen, key=score)
        if score(best) >= (finder.evidence.sure if best == self.turn else finder.evidence.clear):
            self._votes.append(best)
            self.turn = max(reversed(self._votes), key=self._votes.count)
        return seen[self.turn]
