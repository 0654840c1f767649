"""Running a door: when to ask the server, and what to do with its answer."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import osdp

from eigengate.client import Decision, DecisionReason, Door, EigengateError
from eigengate.reader.approaches import Approaches, Attempt
from eigengate.reader.contact import Contact
from eigengate.reader.devices.cards import Card
from eigengate.reader.devices.parts import CardSource, Output
from eigengate.reader.devices.signals import Signal
from eigengate.reader.errors import ReaderError
from eigengate.reader.memory import Memory
from eigengate.reader.video import cutting, pictures
from eigengate.reader.video.camera import Camera
from eigengate.reader.video.cutting import View
from eigengate.reader.video.following import RETRY_SECONDS, follow
from eigengate.reader.video.pace import Pace
from eigengate.reader.video.source import Source

log = logging.getLogger(__name__)

_TICK_SECONDS = 0.05
# A card that has found no face by then asks for one.
_LOOK_SECONDS = 0.6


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


@dataclass(frozen=True)
class Devices:
    camera: Source
    cards: CardSource | None
    output: Output | None


class Reader:
    """Decides for each card, or with no source of cards for each approach.

    `report` is given each decision, and whether it went to the output.
    """

    def __init__(
        self,
        door: Door,
        devices: Devices,
        memory: Memory,
        limits: Limits,
        report: Callable[[Decision, bool], None],
    ) -> None:
        self._door, self._cards, self._output = door, devices.cards, devices.output
        self._limits, self._report, self._contact = limits, report, Contact(door, memory)
        self._camera = Camera(devices.camera, lambda up: self.changed(camera_up=up))
        self.stopped, self._converter = self._camera.stopped, pictures.Converter()
        self._lock, self._approaches = threading.Lock(), Approaches(limits.near)
        self._waiting: deque[tuple[Card, Attempt]] = deque()
        self._cards_ended, self._shown = False, Signal.NONE
        self._failure: Exception | None = None

    def run(self) -> None:
        """Return when stopped, or when a video file or the cards end."""
        report = partial(self._contact.run, self.stopped, partial(self._signal, Signal.OFFLINE))
        with self._camera:
            for job in (self._look, report, self._take_cards, self._serve_output):
                threading.Thread(target=self._guarded, args=(job,), daemon=True).start()
            self._decide_until_stopped()
        self._contact.close()
        if self._failure:
            raise self._failure

    def stop(self) -> None:
        self._camera.stop()

    def changed(self, **parts: bool) -> None:
        self._contact.changed(**parts)
        if self._output:
            now = self._contact.health
            self._output.learn(is_reader_down=now.card_reader_up is False, is_tampered=now.tampered)

    def presented(self, card: Card) -> None:
        self._waiting.append((card, Attempt()))
        self._signal(Signal.WAIT)

    def pressed(self, keys: osdp.events.KeyPress) -> None:
        if self._output and not self._contact.rules.lockdown:
            self._output.press(keys)

    def commanded(self, command: osdp.Command) -> None:
        if self._cards:
            self._cards.obey(command)

    def _decide_until_stopped(self) -> None:
        while not self.stopped.wait(_TICK_SECONDS):
            if self._cards is None:
                self._decide_approach()
            elif self._waiting:
                if self._is_done_with(*self._waiting[0]):
                    self._waiting.popleft()
            elif self._cards_ended and not self._waiting:
                log.info("cards_ended")
                return

    def _decide_approach(self) -> None:
        with self._lock:
            nearest = self._approaches.nearest
            if not (nearest and nearest.is_ready and self._camera.is_up):
                return
            views = nearest.since(time.monotonic() - self._limits.timeout)
        if views and nearest.attempt.is_due(views) and not self._ask(nearest.attempt, views, None):
            self.stopped.wait(2 * RETRY_SECONDS)

    def _is_done_with(self, card: Card, attempt: Attempt) -> bool:
        waited, limits = time.monotonic() - card.read_at, self._limits
        with self._lock:
            nearest = self._approaches.nearest if self._camera.is_up else None
            # A frame from after the read shows that the camera was not frozen by then.
            views = nearest.since(card.read_at) if nearest else []
            is_ready = bool(views and nearest and nearest.is_ready)
        is_futile = self._contact.is_lost or self._camera.is_up is False
        if attempt.is_prompted:
            if attempt.is_over:
                self._signal(Signal.DENIED)
            if attempt.is_over or len(self._waiting) > 1:
                return True
            if not (views and attempt.is_due(views)):
                return False
        elif waited > limits.face_wait + limits.timeout:
            log.warning("not_decided", extra={"cause": "the card waited too long behind others"})
            self._undecided(card, may_pass=False)
            return True
        elif waited < limits.face_wait and not (is_ready or is_futile):
            if waited > _LOOK_SECONDS and not views and self._shown is not Signal.LOOK:
                self._signal(Signal.LOOK)
            return False
        # With no frames, the server still lets in someone who is marked card-only.
        if self._contact.is_lost or not self._ask(attempt, views, card):
            # The server has asked this person for proof, and a cut cable must not stand in for it.
            self._undecided(card, may_pass=not attempt.is_prompted)
            return True
        return attempt.is_over

    def _ask(self, attempt: Attempt, views: list[View], card: Card | None) -> bool:
        """Return whether the server answered."""
        frames, depth_only = cutting.frames(self._converter, views)
        is_late = bool(card and self._camera.is_up and self._approaches.at < card.read_at)
        deadline = time.monotonic() + self._limits.timeout
        try:
            decision = self._door.decide(
                frames,
                card.text if card else None,
                depth_only=depth_only,
                depth=True,
                frames_late=is_late,
                timeout=self._limits.timeout,
            )
        except EigengateError as error:
            log.warning("not_decided", extra={"cause": error.message})
            self._contact.report()
            return False
        is_prompt = decision.reason is DecisionReason.TURN_HEAD
        if not (is_prompt and attempt.is_prompted):
            self._signal(self._signal_of(decision))
        attempt.answered(views, is_prompt)
        output = self._output if decision.allowed else None
        sent = output and self._sent(partial(output.open, decision, card), deadline, decision)
        self._report(decision, bool(sent))
        return True

    def _signal_of(self, decision: Decision) -> Signal:
        if decision.allowed:
            return Signal.NONE if self._output and self._output.gives_signals else Signal.OPEN
        return Signal.TURN_HEAD if decision.reason is DecisionReason.TURN_HEAD else Signal.DENIED

    def _undecided(self, card: Card, *, may_pass: bool) -> None:
        def pass_on() -> bool:
            self._signal(Signal.NONE)
            output, deadline = self._output, time.monotonic() + self._limits.timeout
            return bool(may_pass and output and self._sent(partial(output.pass_on, card), deadline))

        if not self._contact.undecided(card, pass_on):
            self._signal(Signal.OUT_OF_ORDER)

    def _sent(
        self, send: Callable[[float], None], deadline: float, decision: Decision | None = None
    ) -> bool:
        try:
            if time.monotonic() > deadline:
                raise ReaderError("the answer came too late")
            send(deadline)
        except ReaderError as error:
            event_id = decision.event_id if decision else None
            log.error("not_opened", extra={"cause": str(error), "event_id": event_id})
            self._signal(Signal.OUT_OF_ORDER)
            return False
        return True

    def _signal(self, signal: Signal) -> None:
        if self._cards:
            self._cards.signal(signal)
            self._shown = signal

    def _guarded(self, job: Callable[[], None]) -> None:
        """A reader that has lost one of its threads must end, not look as if it worked."""
        try:
            job()
        except Exception as error:
            if not self.stopped.is_set():
                self._failure = error
                self.stop()

    def _look(self) -> None:
        pace = Pace.of_door(self._limits.near, self._wants_frames)
        for sent, answer in follow(self._camera, partial(self._door.track, by_motion=True), pace):
            if answer.failure:
                log.warning("frame_refused", extra={"cause": answer.failure.message})
            elif sent:
                with self._lock:
                    self._approaches.see(sent, answer.faces)

    def _wants_frames(self) -> bool:
        if self._cards is not None:
            return bool(self._waiting)
        nearest = self._approaches.nearest
        return nearest is not None and not nearest.attempt.is_over

    def _take_cards(self) -> None:
        if self._cards:
            self._cards.run(self)
        self._cards_ended = True

    def _serve_output(self) -> None:
        if self._output:
            self._output.run(self)
