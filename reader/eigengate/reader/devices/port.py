"""A serial port that outlasts being unplugged."""

import logging
import os
import time
from collections.abc import Callable

import osdp
import serial

from eigengate.reader.errors import ReaderError

log = logging.getLogger(__name__)

_REOPEN_SECONDS = 1.0


class Port(osdp.Channel):
    """Must open at first. While it is gone later, it reads nothing and drops what is written."""

    def __init__(self, device: str, baud: int) -> None:
        self.device, self.baud, self._retry_at = device, baud, 0.0
        try:
            self._serial: serial.Serial | None = self._open()
        except (OSError, ValueError) as error:
            number = getattr(error, "errno", None)
            cause = os.strerror(number) if number else error
            raise ReaderError(f"cannot open the serial port {device}: {cause}") from None

    def read(self, max_bytes: int) -> bytes:
        data = self._use(lambda port: port.read(max_bytes))
        return data if isinstance(data, bytes) else b""

    def write(self, buf: bytes) -> int:
        self._use(lambda port: port.write(buf))
        return len(buf)

    def flush(self) -> None:
        self.read(4096)

    def _open(self) -> serial.Serial:
        return serial.Serial(self.device, self.baud, timeout=0, write_timeout=1, exclusive=True)

    def _use(self, action: Callable[[serial.Serial], object]) -> object:
        try:
            if self._serial is None and time.monotonic() >= self._retry_at:
                self._serial = self._open()
                log.info("port_up", extra={"port": self.device})
            return None if self._serial is None else action(self._serial)
        except OSError as error:
            if self._serial is not None:
                log.warning("port_down", extra={"port": self.device, "cause": str(error)})
                self._serial.close()
            self._serial, self._retry_at = None, time.monotonic() + _REOPEN_SECONDS
            return None
