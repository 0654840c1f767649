"""Who stands nearest the door, their best frames, and whether they have had their decision."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from eigengate.client import Box, TrackedFace
from eigengate.reader.video.following import Sent

_FRAMES = 3
_RECENT_SECONDS = 2.0
# Frames are gathered for this long, and for the longer time while none has that merit.
_GATHER_SECONDS, _PATIENT_SECONDS, _GOOD_MERIT = 0.4, 1.5, 0.3
# An approach ends once its face has been gone, or this much smaller than near, for this long.
_STEPPED_BACK, _GONE_SECONDS = 0.75, 3.0
_OUTAGE_SECONDS = 60.0


@dataclass(frozen=True)
class _View:
    taken: float
    merit: float
    picture: bytes


@dataclass(eq=False)
class Approach:
    """One face's stay near the door. `track` is a stream and a track id in it."""

    track: tuple[int, int]
    box: Box
    seen_at: float
    near_since: float = math.inf
    is_decided: bool = False
    views: list[_View] = field(default_factory=list)

    def frames(self, since: float) -> list[bytes]:
        """Return its best recent frames, or none unless one was taken after `since`."""
        if not self.views or self.views[-1].taken < since:
            return []
        best = sorted(self.views, key=lambda view: (view.merit, view.taken), reverse=True)
        return [view.picture for view in best[:_FRAMES]]

    @property
    def is_ready(self) -> bool:
        """Whether waiting is unlikely to bring better frames."""
        if not self.views:
            return False
        is_good = max(view.merit for view in self.views) >= _GOOD_MERIT
        stayed = self.views[-1].taken - self.near_since
        return stayed >= (_GATHER_SECONDS if is_good else _PATIENT_SECONDS)

    def could_be(self, box: Box) -> bool:
        (x, y), (last_x, last_y) = _centre(box), _centre(self.box)
        is_close = math.hypot(x - last_x, y - last_y) <= 1.5 * self.box.width
        return is_close and _STEPPED_BACK * self.box.width <= box.width


class Approaches:
    """`near` is the least width of a face that counts, as a share of the picture's shorter side."""

    def __init__(self, near: float) -> None:
        self._near = near
        self._current: list[Approach] = []
        self._known: set[tuple[int, int]] = set()
        self._at = -math.inf
        self.nearest: Approach | None = None

    def see(self, sent: Sent, faces: Sequence[TrackedFace]) -> None:
        """Take a frame's faces, largest first."""
        if sent.taken - self._at > _OUTAGE_SECONDS:
            self._current = []
        # Nobody is known to have left during a short outage, or the wait for a slow server.
        self._current = [one for one in self._current if self._at - one.seen_at <= _GONE_SECONDS]
        self._at, self.nearest = sent.taken, None
        visible = {(sent.stream, face.track) for face in faces}
        for face in faces:
            nearness = face.box.width / (self._near * sent.side)
            if nearness < _STEPPED_BACK:
                continue
            approach = self._approach((sent.stream, face.track), face.box, visible)
            approach.box, approach.seen_at = face.box, sent.taken
            if face is faces[0] and nearness >= 1:
                self.nearest = approach
                approach.near_since = min(approach.near_since, sent.taken)
                # With no merit, the server doubts that the face is still this track's.
                if sent.picture and face.merit > 0:
                    approach.views.append(_View(sent.taken, face.merit, sent.picture))
        for one in self._current:
            one.views = [view for view in one.views if sent.taken - view.taken <= _RECENT_SECONDS]
        self._known = visible

    def _approach(
        self, track: tuple[int, int], box: Box, visible: set[tuple[int, int]]
    ) -> Approach:
        for one in self._current:
            if one.track == track:
                return one
        new = Approach(track, box, self._at)
        # A new track where one was just lost is taken for the same person, but shares no frames.
        if track not in self._known:
            lost = (one for one in self._current if one.track not in visible)
            new.is_decided = any(one.is_decided and one.could_be(box) for one in lost)
        self._current.append(new)
        return new


def _centre(box: Box) -> tuple[float, float]:
    return box.x + box.width / 2, box.y + box.height / 2
