"""Who stands nearest the door, their recent frames, and whether they have had their decision."""

import math
import time
from collections.abc import Sequence
from dataclasses import astuple, dataclass, field

from eigengate.client import Box, TrackedFace
from eigengate.reader.video.cutting import View
from eigengate.reader.video.following import Sent

# Views are kept for this long, from when a face is this share of near. Depth needs the early ones.
_RECENT_SECONDS, _IN_SIGHT = 3.0, 0.6
# Frames are gathered for this long, and for the longer time while none has that merit.
_GATHER_SECONDS, _PATIENT_SECONDS, _GOOD_MERIT = 0.3, 1.5, 0.15
# An approach ends once its face has been gone, or this much smaller than near, for this long.
_STEPPED_BACK, _GONE_SECONDS = 0.75, 3.0
_OUTAGE_SECONDS = 60.0
# Someone who is asked to turn their head has this long. Each decision is an event, so the next
# waits until their face has moved by this share of its width, or until those frames are nearly old.
_PROMPT_SECONDS, _MOVED, _STILL_SECONDS = 5.0, 0.1, 1.5


@dataclass
class Attempt:
    """One try at the door. It takes more than one decision if the person must turn their head."""

    _ends_at: float = math.inf
    _asked: View | None = None
    _tries: int = 0

    @property
    def is_over(self) -> bool:
        return time.monotonic() >= self._ends_at

    @property
    def is_prompted(self) -> bool:
        return self._asked is not None

    def is_due(self, views: Sequence[View]) -> bool:
        if self.is_over or self._asked is None:
            return not self.is_over
        then, now = self._asked, views[-1]
        change = _apart(then.box, now.box) + abs(then.box.width - now.box.width)
        # Someone who is walking past has little time, so the first tries follow each other closely.
        wait = 0.15 * self._tries if change > _MOVED * then.box.width else _STILL_SECONDS
        return now.taken - then.taken >= wait

    def answered(self, views: Sequence[View], is_prompt: bool) -> None:
        self._ends_at = min(self._ends_at, time.monotonic() + _PROMPT_SECONDS * is_prompt)
        self._asked, self._tries = views[-1] if is_prompt else None, self._tries + 1


@dataclass(eq=False)
class Approach:
    """One face's stay near the door. `track` is a stream and a track id in it."""

    track: tuple[int, int]
    box: Box
    seen_at: float
    near_since: float = math.inf
    attempt: Attempt = field(default_factory=Attempt)
    views: list[View] = field(default_factory=list)

    def since(self, moment: float) -> list[View]:
        """Return its recent views, or none unless one to match by was taken after that moment."""
        return list(self.views) if any(x.merit and x.taken >= moment for x in self.views) else []

    @property
    def is_ready(self) -> bool:
        """Whether waiting is unlikely to bring better frames."""
        if not self.views:
            return False
        is_good = max(view.merit for view in self.views) >= _GOOD_MERIT
        stayed = self.views[-1].taken - self.near_since
        return stayed >= (_GATHER_SECONDS if is_good else _PATIENT_SECONDS)

    def could_be(self, box: Box) -> bool:
        is_close = _apart(box, self.box) <= 1.5 * self.box.width
        return is_close and _STEPPED_BACK * self.box.width <= box.width


class Approaches:
    """`near` is the least width of a face that counts, as a share of the picture's shorter side.

    `at` is when the latest frame was taken whose faces are known.
    """

    def __init__(self, near: float) -> None:
        self._near = near
        self._current: list[Approach] = []
        self._known: set[tuple[int, int]] = set()
        self.at = -math.inf
        self.nearest: Approach | None = None

    def see(self, sent: Sent, faces: Sequence[TrackedFace]) -> None:
        """Take a frame's faces, largest first."""
        if sent.taken - self.at > _OUTAGE_SECONDS:
            self._current = []
        # Nobody is known to have left during a short outage, or the wait for a slow server.
        self._current = [one for one in self._current if self.at - one.seen_at <= _GONE_SECONDS]
        self.at, self.nearest = sent.taken, None
        visible = {(sent.stream, face.track) for face in faces}
        boxes = [Box(*(round(x / sent.scale) for x in astuple(face.box))) for face in faces]
        for face, box in zip(faces, boxes, strict=True):
            # A sideways camera shows a face's width as its height.
            nearness = min(box.width, box.height) / (self._near * min(sent.frame.size))
            if nearness < _IN_SIGHT:
                continue
            approach = self._approach((sent.stream, face.track), box, visible)
            if nearness >= _STEPPED_BACK or approach.near_since == math.inf:
                approach.box, approach.seen_at = box, sent.taken
            if is_nearest := face is faces[0] and nearness >= 1:
                self.nearest = approach
                approach.near_since = min(approach.near_since, sent.taken)
            # With no merit, the server doubts that the face is still this track's.
            if sent.has_picture and face.merit > 0:
                others = [one for one in boxes[1:] if 2 * one.width >= box.width]
                # Of two faces that are about as large, the server may take the other.
                is_rivalled = any(one.width > 0.85 * box.width for one in others)
                merit = face.merit * is_nearest * (_GOOD_MERIT if is_rivalled else 1)
                approach.views.append(View(sent.taken, sent.frame, box, others, merit))
        for one in self._current:
            one.views = [view for view in one.views if sent.taken - view.taken <= _RECENT_SECONDS]
        self._known = visible

    def _approach(
        self, track: tuple[int, int], box: Box, visible: set[tuple[int, int]]
    ) -> Approach:
        for one in self._current:
            if one.track == track:
                return one
        new = Approach(track, box, self.at)
        # A new track where one was just lost is taken for the same person, but shares no frames.
        if track not in self._known:
            lost = (one for one in self._current if one.track not in visible)
            new.attempt = next((one.attempt for one in lost if one.could_be(box)), new.attempt)
        self._current.append(new)
        return new


def _apart(one: Box, other: Box) -> float:
    """The distance between their centres."""
    return math.dist(*((box.x + box.width / 2, box.y + box.height / 2) for box in (one, other)))
