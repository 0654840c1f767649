"""Telling a fit that hangs from one that is slow."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

import psutil

from eigengate.store.polling import Loop

_TICK = 0.25
# The share of one core that counts as work. A fit at low priority on a busy machine gets more.
_LEAST_SHARE = 0.002
# For a process that spins in a deadlock, and so uses the processor without ever reporting.
_LONGEST_SILENCE = 6 * 3600.0


class Watchdog:
    """Kills a process that for `patience` seconds neither reports nor uses the processor.

    It runs on a thread of its own, because a process that stops halfway through a message blocks
    its reader. It counts ticks and reads no clock, so a machine that was suspended loses no fit.
    """

    def __init__(self, pid: int, patience: float) -> None:
        self._process, self._patience = psutil.Process(pid), patience
        self._used = self._idle = self._silent = 0.0
        self._listening = False
        self.loop = Loop("watchdog", self._tick, _TICK)
        self.finding: str | None = None

    @contextmanager
    def listening(self) -> Iterator[None]:
        """Only time in this block counts: otherwise the process may be waiting for the worker."""
        self._listening = True
        try:
            yield
        finally:
            self._listening = False

    def heard(self) -> None:
        self._idle = self._silent = 0.0

    def _tick(self) -> None:
        if not self._listening:
            return
        self._idle += _TICK
        self._silent += _TICK
        with suppress(psutil.NoSuchProcess):  # Its reader finds that out.
            times = self._process.cpu_times()
            if (used := times.user + times.system) > self._used + _LEAST_SHARE * self._patience:
                self._used, self._idle = used, 0.0
            if self._idle > self._patience or self._silent > _LONGEST_SILENCE:
                self.finding = f"silent for {self._silent:.0f} s, and {self._process.status()}"
                self._process.kill()
