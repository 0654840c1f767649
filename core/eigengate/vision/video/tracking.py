"""Following faces from frame to frame by their motion, and by their features when in doubt."""

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from eigengate.vision.face import MAX_FACES
from eigengate.vision.finding.alignment import Points
from eigengate.vision.video.observations import Observation

_BEST = 3
# A face may be hidden for this long and keep its track.
_HIDDEN_SECONDS = 1.0
# After this long without any frame, a face in the same place is a new passage.
_PAUSE_SECONDS = 5.0
# How far a face may lie from where it was expected, in box sides: at once, and more each second.
_REACH, _REACH_A_SECOND = 0.5, 1.0
# From one frame to the next, a face's pixels correlate at least this well unless something changed.
_UNCHANGED = 0.78
# A link is in doubt unless it is this much shorter than any other to the same face.
_CLEARLY = 0.25
# No two people change places in less time than this.
_BLINK_SECONDS = 0.35

SamePerson = Callable[[list[Observation], Observation], bool | None]
"""Whether an observation shows the person of some others. None if it is too poor to tell."""


@dataclass(eq=False)
class Track:
    """One face. `best` holds its best near observations, best first, from `near_since` on.

    While it is `in_doubt`, `latest` may show someone else, and adds nothing to it.
    """

    id: int
    latest: Observation
    seen_at: float
    first_frame: int
    last_frame: int
    frames: int = 0
    velocity: Points = field(default_factory=lambda: np.zeros(2))
    best: list[Observation] = field(default_factory=list)
    near_since: float = math.inf
    in_doubt: bool = False
    checked_at: float = -math.inf

    def distance(self, seen: Observation, seconds: float) -> float:
        """How unlikely an observation is to continue the track. From 1 up, it cannot."""
        elapsed, last = min(seconds - self.seen_at, _HIDDEN_SECONDS), self.latest
        expected = last.centre + self.velocity * min(elapsed, _BLINK_SECONDS)
        apart = np.linalg.norm(seen.centre - expected) / max(seen.size, last.size)
        grown = math.log(seen.size / last.size)
        return math.hypot(apart, 1.5 * grown) / (_REACH + _REACH_A_SECOND * elapsed)

    def may_be(self, seen: Observation, seconds: float, same: SamePerson) -> bool:
        """False if it shows someone else. If that cannot be told yet, it leaves a doubt."""
        is_due = not self.in_doubt or seconds - self.checked_at >= _BLINK_SECONDS
        answer = None
        if seen.is_near and seen.is_sure and is_due:
            if (answer := same(self.best, seen)) is False:
                return False
            self.checked_at = seconds
        self.in_doubt = answer is None
        return True

    def move(self, seen: Observation, seconds: float) -> None:
        if (elapsed := seconds - self.seen_at) > 1e-3:
            velocity = (seen.centre - self.latest.centre) / elapsed
            self.velocity = self.velocity + min(1, elapsed / 0.2) * (velocity - self.velocity)
        self.latest, self.seen_at = seen, seconds

    def count(self, frame: int) -> None:
        """Takes the latest observation as this person's."""
        self.last_frame, self.frames = frame, self.frames + 1
        if self.latest.is_near and self.latest.is_sure and self.latest not in self.best:
            self.near_since = min(self.near_since, self.seen_at)
            self.best = sorted([*self.best, self.latest], key=lambda s: -s.merit)[:_BEST]


class Tracker:
    """The tracks of one video. `visible` are those in the latest frame, largest first."""

    def __init__(self) -> None:
        self.tracks: list[Track] = []
        self.visible: list[Track] = []
        self._ids, self._seconds = itertools.count(1), -math.inf

    def see(
        self, observations: list[Observation], frame: int, seconds: float, same: SamePerson | None
    ) -> list[Track]:
        """Takes a frame's observations, and returns the tracks that have ended.

        Without `same`, faces are followed by their motion alone.
        """
        ended = self.end() if seconds - self._seconds > _PAUSE_SECONDS else []
        followed = self._linked(observations, seconds, same)
        for seen in observations:
            if seen.is_sure and seen not in followed:
                followed[seen] = Track(next(self._ids), seen, seconds, frame, frame)
                self.tracks.append(followed[seen])
        self.visible = [followed[seen] for seen in observations if seen in followed]
        return ended + self.wait(frame, seconds)

    def wait(self, frame: int, seconds: float) -> list[Track]:
        """Takes a frame in which nothing has moved, and returns the tracks that have ended."""
        self._seconds = seconds
        for track in self.visible:
            track.seen_at = seconds
            if not track.in_doubt:
                track.count(frame)
        hidden = [track for track in self.tracks if track not in self.visible]
        hidden.sort(key=lambda track: -track.seen_at)
        kept = [track for track in hidden if seconds - track.seen_at <= _HIDDEN_SECONDS][:MAX_FACES]
        self.tracks = self.visible + kept
        return hidden[len(kept) :]

    def end(self) -> list[Track]:
        ended, self.tracks, self.visible = self.tracks, [], []
        return ended

    def _linked(
        self, observations: list[Observation], seconds: float, same: SamePerson | None
    ) -> dict[Observation, Track]:
        """Gives each a track, the likeliest pair first, and visible tracks before hidden."""
        pairs = [
            (distance + 0.3 * (track not in self.visible), track, seen)
            for track in self.tracks
            for seen in observations
            if (distance := track.distance(seen, seconds)) < 1
        ]
        followed: dict[Observation, Track] = {}
        for distance, track, seen in sorted(pairs, key=lambda pair: pair[0]):
            if seen in followed or track in followed.values():
                continue
            # A track with no near observation has no face yet that it could pass on.
            is_plain = not (same and track.best) or (
                not track.in_doubt
                and track in self.visible
                and seconds - track.seen_at <= _BLINK_SECONDS
                and sum(s is seen and d < distance + _CLEARLY for d, _, s in pairs) == 1
                and seen.likeness(track.latest) >= _UNCHANGED
            )
            if is_plain or (same and track.may_be(seen, seconds, same)):
                track.move(seen, seconds)
                followed[seen] = track
        return followed
