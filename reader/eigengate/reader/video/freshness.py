"""Telling a frozen picture from a still scene.

A sensor's noise makes every picture differ from the last. But an H.264 encoder drops that noise,
and repeats a still scene exactly until its next key frame. It also makes a frozen picture flicker
at each key frame. So key frames are compared with each other: only a frozen picture repeats them.
"""

from PIL import Image

from eigengate.reader.video.pictures import Motion

_FROZEN_SECONDS = 5.0
# For a stream that sends no further key frame.
_UNCHANGED_SECONDS = 120.0


class Freshness:
    """Follows one camera's pictures, across its connections."""

    def __init__(self) -> None:
        self._motion = Motion()
        self._last: bytes | None = None
        self._last_key: bytes | None = None
        self._has_repeated = False
        self._is_stuck = False
        self._since = 0.0

    def reconnect(self) -> None:
        """Start on a new connection, whose first picture proves nothing."""
        self._last = None

    def is_fresh(self, thumbnail: Image.Image, is_key: bool, now: float) -> bool:
        """Take the next picture, and return whether it shows that the camera still sees."""
        pixels, last = thumbnail.tobytes(), self._last
        self._last = pixels
        self._has_repeated |= pixels == last
        if is_key:
            self._is_stuck = pixels == self._last_key and (self._has_repeated or self._is_stuck)
            self._last_key, self._has_repeated = pixels, False
        if self._motion.moved(thumbnail):
            self._is_stuck = False
        fresh = last is not None and pixels != last and not self._is_stuck
        if fresh or last is None:
            self._since = now
        return fresh

    def is_frozen(self, now: float) -> bool:
        return now - self._since > (_FROZEN_SECONDS if self._is_stuck else _UNCHANGED_SECONDS)
