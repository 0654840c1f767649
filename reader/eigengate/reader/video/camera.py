"""A live source, read on its own thread so that only its newest frame is ever used."""

import logging
import math
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Self

import av
from PIL import Image

from eigengate.reader.errors import ReaderError
from eigengate.reader.video import pictures
from eigengate.reader.video.freshness import Freshness
from eigengate.reader.video.recording import Recording
from eigengate.reader.video.source import OPENING_SECONDS, SILENCE_SECONDS, Source

log = logging.getLogger(__name__)

_FIRST_PAUSE, _LONGEST_PAUSE = 0.5, 4.0
_STALE_SECONDS = 2.0
# A stream that is joined between key frames has nothing to show until the next.
_KEY_FRAME_SECONDS = 60.0
# How much slower than ours the camera's clock may run.
_DRIFT = 0.01


@dataclass(frozen=True)
class Shot:
    """A frame, and when it arrived by `time.monotonic`. Unless `is_fresh`, it may be frozen."""

    frame: pictures.Frame
    thumbnail: Image.Image
    number: int
    taken: float
    is_fresh: bool


class Lag:
    """How far a stream has fallen behind the promptest frame that it delivered."""

    def __init__(self) -> None:
        self._least, self._at = math.inf, 0.0

    def of(self, stamp: float, now: float) -> float:
        self._least = min(now - stamp, self._least + _DRIFT * (now - self._at))
        self._at = now
        return now - stamp - self._least


class Camera:
    """Reads inside a `with` block, and reconnects until stopped. A file plays once, at its speed.

    `on_change` is told, on the camera's thread, whenever it starts or ceases to work.
    """

    def __init__(self, source: Source, on_change: Callable[[bool], None] = lambda _: None) -> None:
        self._source, self._on_change = source, on_change
        self._recording = None if source.is_live else Recording(source)
        self._converter, self._freshness = pictures.Converter(), Freshness()
        self._changed = threading.Condition()
        self._newest: Shot | None = None
        self._number = -1
        self._trouble = ""
        self.is_up: bool | None = None
        self.stopped = threading.Event()
        self._thread = threading.Thread(target=self._run, name="camera", daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        """Waits, since FFmpeg calls back into Python, which crashes a process that is ending."""
        self.stop()
        self._thread.join(OPENING_SECONDS + 1)

    def stop(self) -> None:
        self.stopped.set()

    def newest(self, after: float, timeout: float) -> Shot | None:
        """Wait for a frame that was taken after that time."""

        def ready() -> Shot | None:
            return self._newest if self._newest and self._newest.taken > after else None

        with self._changed:
            return self._changed.wait_for(ready, timeout)

    def _run(self) -> None:
        pause = _FIRST_PAUSE
        try:
            while not self.stopped.is_set():
                began = time.monotonic()
                try:
                    self._read()
                    return
                except ReaderError as error:
                    if self.is_up and time.monotonic() - began > _LONGEST_PAUSE:
                        pause = _FIRST_PAUSE
                    self._went_down(str(error))
                if self._recording:
                    return
                self.stopped.wait(pause)
                pause = min(2 * pause, _LONGEST_PAUSE)
        finally:
            self.stop()

    def _read(self) -> None:
        self._freshness.reconnect()
        for frame in self._played(self._recording) if self._recording else self._received():
            if self.stopped.is_set():
                return
            now, thumbnail = time.monotonic(), self._converter.thumbnail(frame.decoded)
            fresh = self._freshness.is_fresh(thumbnail, frame.decoded.key_frame, now)
            if self._source.is_live and self._freshness.is_frozen(now):
                raise ReaderError(f"the picture of {self._source.name} is frozen")
            if fresh and not self.is_up:
                log.info("camera_up", extra={"camera": self._source.name})
                self.is_up, self._trouble = True, ""
                self._on_change(True)
            if self.is_up:
                with self._changed:
                    self._newest = Shot(frame, thumbnail, self._number, now, fresh)
                    self._changed.notify_all()

    def _went_down(self, trouble: str) -> None:
        if trouble != self._trouble:
            log.warning("camera_down", extra={"camera": self._source.name, "cause": trouble})
        was_up, self.is_up, self._trouble, self._newest = self.is_up, False, trouble, None
        if was_up is not False:
            self._on_change(False)

    def _played(self, recording: Recording) -> Iterator[pictures.Frame]:
        began = time.monotonic()
        for frame, self._number, seconds in recording.decoded():
            self.stopped.wait(began + seconds - time.monotonic())
            yield frame

    def _received(self) -> Iterator[pictures.Frame]:
        """Yield the frames to look at from one connection, and raise when it is of no more use."""
        name, lag, taken = self._source.name, Lag(), -1
        try:
            with self._source.open() as container:
                stream = container.streams.video[0]
                due = time.monotonic() + _KEY_FRAME_SECONDS
                for packet in container.demux(stream):
                    if self.stopped.is_set():
                        return
                    now = time.monotonic()
                    if now > due:
                        raise ReaderError(f"{name} sends no frames that are whole and on time")
                    is_wanted = pictures.slot(now) > taken
                    if stream.codec_context.codec.intra_only and not is_wanted:
                        self._number += 1
                        continue
                    for frame in pictures.decode(packet):
                        self._number += 1
                        # Only RTSP says when a frame was taken.
                        stamp = frame.time if self._source.format == "rtsp" else None
                        if stamp is not None and lag.of(stamp, now) > _STALE_SECONDS:
                            continue
                        due = now + SILENCE_SECONDS
                        if is_wanted or frame.key_frame:
                            taken, is_wanted = pictures.slot(now), False
                            yield pictures.Frame(frame, self._source.aspect_of(stream))
        except (av.FFmpegError, OSError) as error:
            raise self._source.failure(error) from None
        raise ReaderError(f"{name} ended its stream")
