"""Calls whose request has yet to arrive. Each holds a thread, so a silent one must give way."""

import threading
import time
from collections.abc import Callable
from typing import TypeVar

from eigengate.server.errors import overloaded

T = TypeVar("T")


class Arrivals:
    """When the room is full, a new call cancels the one that has waited longest, if that one has
    had `patience` seconds. Otherwise the new one is refused."""

    ROOM = 32

    def __init__(self, patience: float) -> None:
        self._patience, self._lock = patience, threading.Lock()
        self._waiting: dict[object, tuple[float, Callable[[], object]]] = {}

    def receive(self, read: Callable[[], T], cancel: Callable[[], object]) -> T:
        """What `read` returns. `cancel` must make it end."""
        ticket, now = object(), time.monotonic()
        with self._lock:
            if len(self._waiting) >= self.ROOM:
                oldest = next(iter(self._waiting))
                if now - self._waiting[oldest][0] < self._patience:
                    raise overloaded()
                self._waiting.pop(oldest)[1]()
            self._waiting[ticket] = now, cancel
        try:
            return read()
        finally:
            with self._lock:
                self._waiting.pop(ticket, None)
