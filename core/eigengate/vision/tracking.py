"""Following faces from frame to frame by their motion, and by their features when in doubt."""

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from eigengate.vision.close_ups import Pair
from eigengate.vision.search import MAX_FACES
from eigengate.vision.shots import Shot

BEST_SHOTS = 3
# A face may be hidden for this long and keep its track.
_HIDDEN_SECONDS = 1.0
# After this long without any frame, a face in the same place is a new passage.
_PAUSE_SECONDS = 5.0
# How far a face may lie from where it was expected, in box sides: at once, and more each second.
_REACH, _REACH_A_SECOND = 0.5, 1.0
# From one frame to the next, a face's pixels correlate at least this well unless something changed.
_UNCHANGED = 0.78
# A link is in doubt unless it is this much shorter than any other to the same shot.
_CLEARLY = 0.25
# No two people change places in less time than this.
_BLINK_SECONDS = 0.35

SamePerson = Callable[[list[Shot], Shot], bool | None]
"""Whether a shot shows the person of some others. None if it is too poor to tell."""


@dataclass(eq=False)
class Track:
    """One face. `best` holds its best near shots, best first, and `near_since` is their start.

    While it is `in_doubt`, `latest` may show someone else, and adds nothing to it.
    """

    id: int
    latest: Shot
    seen_at: float
    first_frame: int
    last_frame: int
    frames: int = 0
    velocity: Pair = field(default_factory=lambda: np.zeros(2))
    best: list[Shot] = field(default_factory=list)
    near_since: float = math.inf
    in_doubt: bool = False
    checked_at: float = -math.inf

    def distance(self, shot: Shot, seconds: float) -> float:
        """How unlikely a shot is to continue the track. From 1 up, it cannot."""
        elapsed, last = min(seconds - self.seen_at, _HIDDEN_SECONDS), self.latest
        expected = last.centre + self.velocity * min(elapsed, _BLINK_SECONDS)
        apart = np.linalg.norm(shot.centre - expected) / max(shot.size, last.size)
        grown = math.log(shot.size / last.size)
        return math.hypot(apart, 1.5 * grown) / (_REACH + _REACH_A_SECOND * elapsed)

    def may_be(self, shot: Shot, seconds: float, same: SamePerson) -> bool:
        """False if the shot shows someone else. If that cannot be told yet, it leaves a doubt."""
        is_due = not self.in_doubt or seconds - self.checked_at >= _BLINK_SECONDS
        answer = None
        if shot.is_near and shot.is_sure and is_due:
            if (answer := same(self.best, shot)) is False:
                return False
            self.checked_at = seconds
        self.in_doubt = answer is None
        return True

    def move(self, shot: Shot, seconds: float) -> None:
        if (elapsed := seconds - self.seen_at) > 1e-3:
            velocity = (shot.centre - self.latest.centre) / elapsed
            self.velocity = self.velocity + min(1, elapsed / 0.2) * (velocity - self.velocity)
        self.latest, self.seen_at = shot, seconds

    def count(self, frame: int) -> None:
        """Takes the latest shot as this person's."""
        self.last_frame, self.frames = frame, self.frames + 1
        if self.latest.is_near and self.latest.is_sure and self.latest not in self.best:
            self.near_since = min(self.near_since, self.seen_at)
            self.best = sorted([*self.best, self.latest], key=lambda s: -s.merit)[:BEST_SHOTS]


class Tracker:
    """The tracks of one video. `visible` are those in the latest frame, largest first."""

    def __init__(self) -> None:
        self.tracks: list[Track] = []
        self.visible: list[Track] = []
        self._ids, self._seconds = itertools.count(1), -math.inf

    def see(self, shots: list[Shot], frame: int, seconds: float, same: SamePerson) -> list[Track]:
        """Takes a frame's shots, and returns the tracks that have ended."""
        ended = self.end() if seconds - self._seconds > _PAUSE_SECONDS else []
        followed = self._linked(shots, seconds, same)
        for shot in shots:
            if shot.is_sure and shot not in followed:
                followed[shot] = Track(next(self._ids), shot, seconds, frame, frame)
                self.tracks.append(followed[shot])
        self.visible = [followed[shot] for shot in shots if shot in followed]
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

    def _linked(self, shots: list[Shot], seconds: float, same: SamePerson) -> dict[Shot, Track]:
        """Gives shots to tracks, the likeliest pair first, and visible tracks before hidden."""
        pairs = [
            (distance + 0.3 * (track not in self.visible), track, shot)
            for track in self.tracks
            for shot in shots
            if (distance := track.distance(shot, seconds)) < 1
        ]
        followed: dict[Shot, Track] = {}
        for distance, track, shot in sorted(pairs, key=lambda pair: pair[0]):
            if shot in followed or track in followed.values():
                continue
            is_smooth = (
                track in self.visible
                and seconds - track.seen_at <= _BLINK_SECONDS
                and sum(s is shot and d < distance + _CLEARLY for d, _, s in pairs) == 1
                and shot.likeness(track.latest) >= _UNCHANGED
            )
            # A track with no near shot has no face yet that it could pass on.
            is_plain = not track.best or (is_smooth and not track.in_doubt)
            if is_plain or track.may_be(shot, seconds, same):
                track.move(shot, seconds)
                followed[shot] = track
        return followed
