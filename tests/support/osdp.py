"""libosdp as a card reader and as a panel, each on a pseudo-terminal."""

import contextlib
import os
import tty

import osdp

KEY = bytes(range(16))


class Terminal(osdp.Channel):
    """One end of a serial line. The other is the device `port`."""

    def __init__(self):
        self._near, self._far = os.openpty()
        tty.setraw(self._far)
        os.set_blocking(self._near, False)
        self.port = os.ttyname(self._far)

    def read(self, max_bytes):
        with contextlib.suppress(BlockingIOError):
            return os.read(self._near, max_bytes)
        return b""

    def write(self, buf):
        with contextlib.suppress(BlockingIOError):
            os.write(self._near, buf)
        return len(buf)

    def flush(self):
        self.read(4096)


def _info(line, key):
    return osdp.PDInfo(0, line, key, flags=[osdp.LibFlag.EnforceSecure] if key else [])


@contextlib.contextmanager
def _running(device):
    device.start()
    try:
        yield device
    finally:
        device.teardown()


def card_reader(line, key=KEY):
    able = osdp.PDCapabilities([(osdp.Capability.CardDataFormat, 1, 0)])
    return _running(osdp.PeripheralDevice(_info(line, key), able, osdp.LogLevel.Critical))


@contextlib.contextmanager
def panel(line, key=KEY):
    """Yields the panel, whose `reads` is a growing list of the cards that it was sent."""
    reads = []

    def take(_address, event):
        reads.append(event)
        return 0

    with _running(osdp.ControlPanel([_info(line, key)], osdp.LogLevel.Critical, take)) as device:
        device.reads = reads
        yield device
