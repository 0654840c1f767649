"""Running a door: when to ask the server, and what to do with its answer."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Protocol

from eigengate.client import Decision, Door, EigengateError
from eigengate.reader.approaches import Approach, Approaches
from eigengate.reader.devices.cards import Card
from eigengate.reader.errors import ReaderError
from eigengate.reader.video.camera import Camera
from eigengate.reader.video.following import REFUSALS, RETRY_SECONDS, follow
from eigengate.reader.video.source import Source

log = logging.getLogger(__name__)

_TICK_SECONDS = 0.05


class Output(Protocol):
    def open(self, decision: Decision, card: Card | None, deadline: float) -> None:
        """Act on an allow before `deadline`, by `time.monotonic`, or raise ReaderError."""

    def close(self) -> None: ...


@dataclass(frozen=True)
class Limits:
    """When a door asks, and how long an answer is worth acting on.

    near: the least width of a face, as a share of the picture's shorter side.
    face_wait: how many seconds a card waits for a face.
    timeout: the seconds from asking the server until the panel has the card.
    """

    near: float
    face_wait: float
    timeout: float


class Reader:
    """Decides for each of `cards`, or without them for each approach.

    `report` is given each decision, and whether it went to the output.
    """

    def __init__(
        self,
        door: Door,
        source: Source,
        cards: Iterable[Card] | None,
        output: Output | None,
        limits: Limits,
        report: Callable[[Decision, bool], None],
    ) -> None:
        self._door, self._cards, self._output = door, cards, output
        self._limits, self._report = limits, report
        self._unreported: deque[bool] = deque()
        self._camera = Camera(source, self._unreported.append)
        self._lock = threading.Lock()
        self._approaches = Approaches(limits.near)
        self._waiting: deque[Card] = deque()
        self._cards_ended = False
        self._failure: Exception | None = None

    def run(self) -> None:
        """Return when stopped, or when a video file or the cards end."""
        with self._camera:
            for job in (self._look, self._report_camera, self._take_cards):
                threading.Thread(target=self._guarded, args=(job,), daemon=True).start()
            try:
                self._decide_until_stopped()
            finally:
                if self._output:
                    self._output.close()
        if self._failure:
            raise self._failure

    def stop(self) -> None:
        self._camera.stop()

    def _decide_until_stopped(self) -> None:
        while not self._camera.stopped.wait(_TICK_SECONDS):
            if self._cards is None:
                self._decide_approach()
            elif self._waiting:
                self._decide_card(self._waiting[0])
            elif self._cards_ended and not self._waiting:
                log.info("cards_ended")
                return

    def _decide_approach(self) -> None:
        with self._lock:
            nearest = self._approaches.nearest
            if nearest is None or nearest.is_decided or not nearest.is_ready:
                return
            frames = self._frames(nearest, time.monotonic() - self._limits.timeout)
            nearest.is_decided = bool(frames)
        if frames and not self._ask(frames, None):
            self._camera.stopped.wait(2 * RETRY_SECONDS)
            nearest.is_decided = False

    def _decide_card(self, card: Card) -> None:
        waited = time.monotonic() - card.read_at
        is_patient = waited < self._limits.face_wait and self._camera.is_up is not False
        with self._lock:
            nearest = self._approaches.nearest
            # A frame from after the read shows that the camera was not frozen by then.
            frames = self._frames(nearest, card.read_at)
            if is_patient and not (frames and nearest and nearest.is_ready):
                return
        self._waiting.popleft()
        if waited > self._limits.face_wait + self._limits.timeout:
            log.warning("not_decided", extra={"cause": "the card waited too long behind others"})
        else:
            # With no frames, the server still lets in someone who is marked card-only.
            self._ask(frames, card)

    def _frames(self, approach: Approach | None, since: float) -> list[bytes]:
        return approach.frames(since) if approach and self._camera.is_up else []

    def _ask(self, frames: list[bytes], card: Card | None) -> bool:
        """Return whether the server answered."""
        timeout = self._limits.timeout
        deadline = time.monotonic() + timeout
        try:
            decision = self._door.decide(frames, card.text if card else None, timeout=timeout)
        except EigengateError as error:
            log.warning("not_decided", extra={"cause": error.message})
            return False
        self._report(decision, decision.allowed and self._open(decision, card, deadline))
        return True

    def _open(self, decision: Decision, card: Card | None, deadline: float) -> bool:
        if self._output is None:
            return False
        try:
            if time.monotonic() > deadline:
                raise ReaderError("the answer came too late")
            self._output.open(decision, card, deadline)
        except ReaderError as error:
            log.error("not_opened", extra={"cause": str(error), "event_id": decision.event_id})
            return False
        return True

    def _guarded(self, job: Callable[[], None]) -> None:
        """A reader that has lost one of its threads must end, not look as if it worked."""
        try:
            job()
        except Exception as error:
            if not self._camera.stopped.is_set():
                self._failure = error
                self.stop()

    def _look(self) -> None:
        for sent, answer in follow(self._camera, self._door.track, self._wants_frames):
            if answer.failure:
                log.warning("frame_refused", extra={"cause": answer.failure.message})
            elif sent:
                with self._lock:
                    self._approaches.see(sent, answer.faces)

    def _wants_frames(self) -> bool:
        if self._cards is not None:
            return bool(self._waiting)
        nearest = self._approaches.nearest
        return nearest is not None and not nearest.is_decided

    def _take_cards(self) -> None:
        for card in self._cards or ():
            self._waiting.append(card)
        self._cards_ended = True

    def _report_camera(self) -> None:
        while not self._camera.stopped.wait(RETRY_SECONDS):
            try:
                while self._unreported:
                    self._door.report_camera(self._unreported[0])
                    self._unreported.popleft()
            except REFUSALS:
                raise
            except EigengateError:
                continue
