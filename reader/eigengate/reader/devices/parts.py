"""What a door needs of the device that gives it cards, and of the one that opens it."""

import logging
import threading
import time
from abc import ABC, abstractmethod
from typing import Protocol

import osdp

from eigengate.client import Decision
from eigengate.reader.devices.cards import Card
from eigengate.reader.devices.signals import Signal
from eigengate.reader.errors import ReaderError

log = logging.getLogger(__name__)

_CONNECT_SECONDS = 10.0


class Listener(Protocol):
    """What devices tell their door, each on its own thread."""

    @property
    def stopped(self) -> threading.Event: ...

    def changed(self, **parts: bool) -> None:
        """Take new values for fields of the SDK's `DoorHealth`."""

    def presented(self, card: Card) -> None: ...

    def pressed(self, keys: osdp.events.KeyPress) -> None: ...

    def commanded(self, command: osdp.Command) -> None:
        """Take what the panel wants shown or sounded."""


class CardSource(ABC):
    @abstractmethod
    def run(self, door: Listener) -> None:
        """Return when the door is stopped, or when there will be no more cards."""

    def signal(self, signal: Signal) -> None:  # noqa: B027
        """Tell the person at the door, if it has a light or a buzzer."""

    def obey(self, command: osdp.Command) -> None:  # noqa: B027
        """The same for a command of the panel's."""


class Output(ABC):
    # Whether it tells the person itself that the door opens.
    gives_signals = False

    @abstractmethod
    def open(self, decision: Decision, card: Card | None, deadline: float) -> None:
        """Act on an allow before `deadline`, by `time.monotonic`, or raise ReaderError."""

    def pass_on(self, card: Card, deadline: float) -> None:
        """The same for a card on which nobody has decided."""
        raise ReaderError("only a panel can decide on a card")

    def run(self, door: Listener) -> None:  # noqa: B027
        """Keep up its link until the door is stopped."""

    def press(self, keys: osdp.events.KeyPress) -> None:  # noqa: B027
        """Take what was typed at the card reader."""

    def learn(self, *, is_reader_down: bool, is_tampered: bool) -> None:  # noqa: B027
        """Take the card reader's state."""


class Presence:
    """Tells the log and the door when a device comes or goes. At first it has time to connect."""

    def __init__(self, door: Listener, name: str, port: str) -> None:
        self._door, self._name, self._port = door, name, port
        self._was_up: bool | None = None
        self._began = time.monotonic()

    def has_come(self, is_up: bool) -> bool:
        """Take whether it is up, and return whether it has just come up."""
        is_early = self._was_up is None and time.monotonic() - self._began < _CONNECT_SECONDS
        if is_up == self._was_up or (is_early and not is_up):
            return False
        self._was_up = is_up
        if is_up:
            log.info(f"{self._name}_up", extra={"port": self._port})
        else:
            advice = "check its wiring, address, baud rate and key"
            log.warning(f"{self._name}_down", extra={"port": self._port, "advice": advice})
        self._door.changed(**{f"{self._name}_up": is_up})
        return is_up
