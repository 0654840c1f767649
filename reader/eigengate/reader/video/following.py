"""A camera's newest frames to the server, and the faces that it finds in them back."""

import logging
import math
import queue
import threading
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass

import eigengate.client as sdk
from eigengate.reader.video import pictures
from eigengate.reader.video.camera import Camera
from eigengate.reader.video.pace import Pace

log = logging.getLogger(__name__)

Track = Callable[[Iterable[sdk.VideoFrame]], Generator[sdk.Tracking, None, None]]
# Asking again does not cure these.
REFUSALS = (
    sdk.AuthenticationError,
    sdk.PermissionDeniedError,
    sdk.NotFoundError,
    sdk.InvalidRequestError,
)
RETRY_SECONDS = 0.5


@dataclass(frozen=True)
class Sent:
    """A frame that went to the server. Track ids hold within one `stream`.

    scale: the size of the picture that was sent, as a share of the frame's.
    has_picture: false if nothing had moved, or if the frame may be frozen.
    """

    stream: int
    taken: float
    frame: pictures.Frame
    scale: float
    has_picture: bool


def follow(camera: Camera, track: Track, pace: Pace) -> Iterator[tuple[Sent | None, sdk.Tracking]]:
    """Yield each answer with its frame until the camera is stopped, outlasting every outage.

    A stream's last answer has no frame.
    """
    stream, trouble = 0, None
    while not camera.stopped.is_set():
        if not camera.newest(-math.inf, RETRY_SECONDS):
            continue
        stream += 1
        feed = _Feed(camera, stream, pace)
        try:
            with closing(feed), closing(track(feed.frames())) as answers:
                for answer in answers:
                    if trouble != "":
                        log.info("server_up")
                        trouble = ""
                    yield None if answer.frame is None else feed.answered(), answer
        except REFUSALS:
            raise
        except sdk.EigengateError as error:
            if trouble != error.reason and not camera.stopped.is_set():
                log.warning("server_down", extra={"cause": error.message})
                trouble = error.reason
            camera.stopped.wait(RETRY_SECONDS)


class _Feed:
    """One stream's frames. gRPC takes all that it is offered, so each waits for the last answer."""

    def __init__(self, camera: Camera, stream: int, pace: Pace) -> None:
        self._camera, self._stream, self._pace = camera, stream, pace
        self._sent: queue.SimpleQueue[Sent] = queue.SimpleQueue()
        self._turn = threading.Semaphore()
        self._closed = False

    def frames(self) -> Iterator[sdk.VideoFrame]:
        """End when the camera goes away, which ends the passages that were under way."""
        camera, converter, motion = self._camera, pictures.Converter(), pictures.Motion()
        pace, after = self._pace, -math.inf
        while self._turn.acquire():
            shot = None
            while shot is None:
                if self._closed or camera.stopped.is_set() or not camera.is_up:
                    return
                shot = camera.newest(after, 0.2)
            after = shot.taken + pace.seconds
            wanted = shot.is_fresh and (motion.moved(shot.thumbnail) or pace.is_eager())
            picture = pace.picture(converter, shot.frame) if wanted else None
            self._sent.put(
                Sent(self._stream, shot.taken, shot.frame, pace.scale(shot.frame), wanted)
            )
            yield sdk.VideoFrame(picture, shot.number, shot.taken)

    def answered(self) -> Sent:
        self._turn.release()
        return self._sent.get_nowait()

    def close(self) -> None:
        self._closed = True
        self._turn.release()
