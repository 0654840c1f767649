"""libosdp as a card reader and as a panel, each on a pseudo-terminal."""

import contextlib
import os
import tty

import osdp

KEY = bytes(range(16))


class Terminal(osdp.Channel):
    """One end of a serial line. The other is the device `port`."""

    def __init__(self):
        self.near, self._far = os.openpty()
        tty.setraw(self._far)
        os.set_blocking(self.near, False)
        self.port = os.ttyname(self._far)

    def read(self, max_bytes):
        with contextlib.suppress(BlockingIOError):
            return os.read(self.near, max_bytes)
        return b""

    def write(self, buf):
        with contextlib.suppress(BlockingIOError):
            os.write(self.near, buf)
        return len(buf)

    def flush(self):
        self.read(4096)


def _info(line, key, flags):
    usual = [osdp.LibFlag.EnforceSecure] if key else []
    return osdp.PDInfo(0, line, key, flags=usual if flags is None else flags)


@contextlib.contextmanager
def _running(device):
    device.start()
    try:
        yield device
    finally:
        if device.thread:
            device.teardown()


@contextlib.contextmanager
def card_reader(line, key=KEY, flags=None):
    """Yields the reader, whose `commands` is a growing list of those that it was sent."""
    commands, kinds = [], ("CardDataFormat", "LEDControl", "AudibleControl")

    def take(command):
        commands.append(command)
        if isinstance(command, osdp.commands.Status):
            return osdp.commands.Status(type=command.type, report=bytes(2))
        return None

    able = osdp.PDCapabilities([(osdp.Capability[kind], 1, 1) for kind in kinds])
    device = osdp.PeripheralDevice(_info(line, key, flags), able, osdp.LogLevel.Critical, take)
    device.commands = commands
    with _running(device):
        yield device


@contextlib.contextmanager
def panel(line, key=KEY, flags=None):
    """Yields the panel, whose `reads` is a growing list of the cards and reports that it got."""
    reads = []

    def take(_address, event):
        reads.append(event)
        return 0

    device = osdp.ControlPanel([_info(line, key, flags)], osdp.LogLevel.Critical, take)
    device.reads = reads
    with _running(device):
        yield device
