"""A serial port that may be missing at first, and outlasts being unplugged."""

import logging
import os
import time
from collections.abc import Callable

import osdp
import serial

log = logging.getLogger(__name__)

# libosdp must be given a turn at least every 50 ms.
_TURN_SECONDS = 0.02
_REOPEN_SECONDS = 1.0
_SHORTEST_PACKET, _MOST_PENDING = 7, 4096


class Port(osdp.Channel):
    """While it is gone, it receives nothing and drops what is written. `trouble` says why."""

    def __init__(self, device: str, baud: int) -> None:
        self.device, self.baud, self.trouble = device, baud, ""
        self._serial: serial.Serial | None = None
        self._pending, self._retry_at = b"", 0.0

    @property
    def is_open(self) -> bool:
        return self._serial is not None

    def receive(self) -> bytes:
        """Return what has come as soon as anything has, or nothing after a short wait."""
        data = self._use(lambda port: port.read(1) + port.read(port.in_waiting))
        if not isinstance(data, bytes):
            time.sleep(_TURN_SECONDS)
            return b""
        return data

    def serve(self, refresh: Callable[[], object]) -> None:
        """Wait as `receive` does, and then refresh libosdp until it can have read everything.

        A refresh takes one packet, and on a shared bus most are for others. So `read` gives it no
        more than one can hold, and none is left waiting in libosdp's own small buffer.
        """
        self._pending = (self._pending + self.receive())[-_MOST_PENDING:]
        for _ in range(len(self._pending) // _SHORTEST_PACKET + 1):
            refresh()

    def read(self, max_bytes: int) -> bytes:
        count = min(max_bytes, _SHORTEST_PACKET)
        data, self._pending = self._pending[:count], self._pending[count:]
        return data

    def write(self, buf: bytes) -> int:
        self._use(lambda port: port.write(buf))
        return len(buf)

    def flush(self) -> None:
        self._pending = b""

    def _use(self, action: Callable[[serial.Serial], object]) -> object:
        if self._serial is None and time.monotonic() < self._retry_at:
            return None
        try:
            if self._serial is None:
                self._serial = serial.Serial(
                    self.device, self.baud, timeout=_TURN_SECONDS, write_timeout=1, exclusive=True
                )
                log.info("port_up", extra={"port": self.device})
                self.trouble = ""
            return action(self._serial)
        except (OSError, ValueError) as error:
            number = getattr(error, "errno", None)
            if (cause := os.strerror(number) if number else str(error)) != self.trouble:
                log.warning("port_down", extra={"port": self.device, "cause": cause})
            if self._serial is not None:
                self._serial.close()
            self._serial, self.trouble = None, cause
            self._retry_at = time.monotonic() + _REOPEN_SECONDS
            return None
