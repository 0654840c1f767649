"""A reader's regular reports to the server, and what it does with a card when they fail."""

import logging
import threading
import time
import uuid
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

from grpc import StatusCode

import eigengate.client as sdk
from eigengate.reader.devices.cards import Card
from eigengate.reader.errors import ReaderError
from eigengate.reader.memory import Memory
from eigengate.reader.video.following import REFUSALS

log = logging.getLogger(__name__)

# A lockdown takes this long to be remembered.
_REPORT_SECONDS = 2.0
_TIMEOUT_SECONDS = 3.0
# A server that refuses work is not gone, or a flood of calls could have cards passed unchecked.
_OUT_OF_REACH = (StatusCode.UNAVAILABLE, StatusCode.DEADLINE_EXCEEDED)


class Contact:
    """`is_lost` says whether the last report found the server out of reach."""

    def __init__(self, door: sdk.Door, memory: Memory) -> None:
        self._door, self._memory, self._trouble = door, memory, ""
        self.health, self.rules, self.is_lost = sdk.DoorHealth(), sdk.OfflineRules(), False
        self._unreported: deque[sdk.DoorHealth] = deque()
        self._changing, self._reporting = threading.Lock(), threading.Lock()
        self._is_due = threading.Event()
        with self._remembering():
            self.rules = memory.rules()

    def changed(self, **parts: bool) -> None:
        """Each change is reported, in order, however short-lived it is."""
        with self._changing:
            if (health := replace(self.health, **parts)) != self.health:
                self.health = health
                self._unreported.append(health)
                self._is_due.set()

    def run(self, stopped: threading.Event, on_loss: Callable[[], None]) -> None:
        """Call `on_loss` every few seconds while the server is out of reach."""
        while not stopped.is_set():
            self._is_due.clear()
            began = time.monotonic()
            self.report()
            if self.is_lost:
                on_loss()
            self._is_due.wait(began + _REPORT_SECONDS - time.monotonic())

    def report(self) -> None:
        """Send all that is new, or else the state as it is."""
        with self._reporting:
            try:
                while self._report_oldest():
                    pass
                self.is_lost = False
            except REFUSALS:
                raise
            except sdk.EigengateError as error:
                self.is_lost = error.code in _OUT_OF_REACH

    def close(self) -> None:
        """Have the reader count as offline at once. No report follows this one."""
        if self._reporting.acquire(timeout=1) and not self.is_lost:
            with suppress(sdk.EigengateError):
                while self._unreported:
                    self._report_oldest()
                self._door.report(self.health, stopping=True, timeout=1)

    def undecided(self, card: Card, pass_on: Callable[[], bool]) -> bool:
        """Keep a card that got no decision, and return whether the door's rule passed it on.

        It is kept first, so that none passes without a trace.
        """
        rules, age = self.rules, time.monotonic() - card.read_at
        passes = self.is_lost and rules.offline == "pass_cards" and not rules.lockdown
        attempt, passed = sdk.OfflineAttempt(uuid.uuid4().hex, card.text, age, passes), False
        with self._remembering():
            self._memory.keep(attempt)
            if passes and not (passed := pass_on()):
                age = time.monotonic() - card.read_at
                self._memory.keep(replace(attempt, seconds_ago=age, passed=False))
        log.warning("offline_attempt", extra={"passed": passed})
        return passed

    def _report_oldest(self) -> bool:
        """Return whether more may be waiting."""
        attempts = []
        with self._remembering():
            attempts = self._memory.attempts()
        with self._changing:
            is_change = bool(self._unreported)
            health = self._unreported[0] if is_change else self.health
        self.rules = self._door.report(health, attempts, timeout=_TIMEOUT_SECONDS)
        self.is_lost = False
        if is_change:
            self._unreported.popleft()
        with self._remembering():
            if self._memory.rules() != self.rules:
                self._memory.set_rules(self.rules)
            self._memory.forget(attempts)
            return bool(attempts or self._unreported)
        return bool(self._unreported)

    @contextmanager
    def _remembering(self) -> Iterator[None]:
        """A full or read-only disk does not stop a door whose server is there."""
        try:
            yield
        except ReaderError as error:
            if str(error) != self._trouble:
                log.error("not_remembered", extra={"cause": str(error)})
            self._trouble = str(error)
