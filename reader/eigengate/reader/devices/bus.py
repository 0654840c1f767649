"""What both ends of an OSDP link share."""

import logging
import re
from dataclasses import dataclass, field

import osdp

from eigengate.reader.devices.port import Port
from eigengate.reader.errors import ReaderError

log = logging.getLogger(__name__)

# libosdp must be given a turn at least every 50 ms.
TURN_SECONDS = 0.02
# It would log each failed poll of a device that is away.
LOG_LEVEL = osdp.LogLevel.Critical
BAUD_RATES = (9600, 19200, 38400, 57600, 115200, 230400)


def parse_key(text: str, whose: str) -> bytes:
    if not re.fullmatch("[0-9a-fA-F]{32}", text.strip()):
        raise ReaderError(f"the {whose}'s OSDP key must be 32 hexadecimal digits")
    return bytes.fromhex(text.strip())


@dataclass(frozen=True)
class Bus:
    """One OSDP link. With a `key`, nothing passes outside the secure channel."""

    device: str
    baud: int
    address: int
    key: bytes | None = field(repr=False)

    def open(self) -> osdp.PDInfo:
        if self.baud not in BAUD_RATES:
            rates = ", ".join(map(str, BAUD_RATES))
            raise ReaderError(f"OSDP runs at one of {rates} baud; got {self.baud}")
        flags = [osdp.LibFlag.EnforceSecure] if self.key else []
        port = Port(self.device, self.baud)
        return osdp.PDInfo(self.address, port, self.key, flags=flags, baud_rate=self.baud)

    def announce(self, name: str, is_up: bool) -> None:
        if is_up:
            log.info(f"{name}_up", extra={"port": self.device, "secure": bool(self.key)})
        else:
            advice = "check its wiring, address, baud rate and key"
            log.warning(f"{name}_down", extra={"port": self.device, "advice": advice})
