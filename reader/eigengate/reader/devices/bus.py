"""What both ends of an OSDP link share."""

import re
import zlib
from dataclasses import dataclass, field

import osdp

from eigengate.reader.devices.port import Port
from eigengate.reader.errors import ReaderError

# It would log each failed poll of a device that is away.
LOG_LEVEL = osdp.LogLevel.Critical
BAUD_RATES = (9600, 19200, 38400, 57600, 115200, 230400)
# SCBK-D, which the standard publishes for installing a key.
DEFAULT_KEY = bytes(range(0x30, 0x40))
# The states of an attached reader, in osdp_RSTATR.
NORMAL, NOT_CONNECTED, TAMPERED = range(3)


def parse_key(text: str, whose: str) -> bytes:
    if not re.fullmatch("[0-9a-fA-F]{32}", text.strip()):
        raise ReaderError(f"the {whose}'s OSDP key must be 32 hexadecimal digits")
    if (key := bytes.fromhex(text.strip())) == DEFAULT_KEY:
        raise ReaderError(
            f"the {whose}'s key is OSDP's default, which anyone knows; "
            f"`eigengate pair {whose.replace(' ', '-')}` installs one of its own"
        )
    return key


@dataclass(frozen=True)
class Bus:
    """One OSDP link of a door. With a `key`, nothing passes outside the secure channel."""

    door: str
    port: Port
    address: int
    key: bytes | None = field(repr=False)

    def __post_init__(self) -> None:
        if self.port.baud not in BAUD_RATES:
            rates = ", ".join(map(str, BAUD_RATES))
            raise ReaderError(f"OSDP runs at one of {rates} baud; got {self.port.baud}")

    def info(self, flags: list[osdp.LibFlag] | None = None) -> osdp.PDInfo:
        """The serial number follows from the door's name, so it outlasts a change of machine."""
        if flags is None:
            flags = [osdp.LibFlag.EnforceSecure] if self.key else []
        identity = osdp.PdId(serial_number=zlib.crc32(self.door.encode()))
        return osdp.PDInfo(
            self.address, self.port, self.key, flags=flags, id=identity, baud_rate=self.port.baud
        )
