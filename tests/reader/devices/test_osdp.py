"""Each end of an OSDP link, with libosdp at the other."""

import contextlib
import os
import threading
import time
from unittest.mock import Mock

import osdp
import pytest

from eigengate.client import Decision
from eigengate.reader.devices.bus import Bus
from eigengate.reader.devices.card_reader import CardReader
from eigengate.reader.devices.cards import Card, CardFormat
from eigengate.reader.devices.panel import Panel
from eigengate.reader.devices.port import Port
from eigengate.reader.errors import ReaderError
from tests.support import osdp as devices
from tests.support.waiting import wait_until

FORMAT = CardFormat()


def allow(card):
    return Decision(True, "allowed", "ada", None, card, 1)


@contextlib.contextmanager
def running(kind, port, key=devices.KEY, door="front"):
    """Yields the device, and a mock of the door that it tells."""
    device = kind(Bus(door, Port(str(port), 115200), 0, key), FORMAT)
    listener = Mock(stopped=threading.Event())
    (thread := threading.Thread(target=device.run, args=(listener,))).start()
    try:
        yield device, listener
    finally:
        listener.stopped.set()
        thread.join()


@pytest.mark.parametrize("key", [devices.KEY, None])
def test_a_read_that_the_panel_missed_is_never_delivered(key):
    line = devices.Terminal()
    with running(Panel, line.port, key) as (ours, _):
        with pytest.raises(ReaderError, match="offline"):
            ours.open(allow("1"), None, time.monotonic() + 60)
        with devices.panel(line, key) as panel:
            wait_until(lambda: panel.is_online(0) and ours.is_up, "the link")
            panel.stop()
            time.sleep(0.2)  # Its last poll may still be on the line.
            with pytest.raises(ReaderError):
                ours.open(allow("2"), None, time.monotonic() + 0.1)
            panel.start()
            wait_until(lambda: panel.is_online(0) and ours.is_up, "the link")
            # At a face-only door, the card that was read need not be the person's.
            ours.open(allow("3"), Card("4", 0, FORMAT.bits("4")), time.monotonic() + 60)
            assert wait_until(lambda: panel.reads, "the card") == [FORMAT.bits("3")]


def test_a_panel_without_the_key_is_sent_nothing():
    line = devices.Terminal()
    with running(Panel, line.port) as (ours, _), devices.panel(line, None) as panel:
        panel.online_wait(0, timeout=1)
        with pytest.raises(ReaderError, match="offline"):
            ours.open(allow("1"), None, time.monotonic() + 60)
        assert panel.reads == []


def test_what_a_reader_kept_while_offline_is_dropped_and_a_missing_port_is_awaited(tmp_path):
    line, port = devices.Terminal(), tmp_path / "ttyUSB0"
    with devices.card_reader(line) as reader, running(CardReader, port) as (_, door):
        reader.submit_event(FORMAT.bits("1"))
        time.sleep(0.2)
        port.symlink_to(line.port)
        wait_until(
            lambda: {"card_reader_up": True} in [x.kwargs for x in door.changed.mock_calls], "up"
        )
        reader.submit_event(FORMAT.bits("2"))
        (call,) = wait_until(lambda: door.presented.mock_calls, "the card")
        assert call.args[0].text == "2"


def test_each_door_has_its_own_serial_number_and_answers_for_its_card_reader():
    serials = set()
    for name in ("front", "back"):
        line = devices.Terminal()
        with running(Panel, line.port, door=name) as (ours, _), devices.panel(line) as panel:
            assert panel.sc_wait(0, 30)
            serials.add(panel.get_pd_id(0).serial_number)
            ours.learn(is_reader_down=name == "back", is_tampered=False)
            panel.submit_command(0, osdp.commands.Status(type=osdp.StatusReportType.Reader))
            (status,) = wait_until(lambda: panel.reads, "the status")
            assert status.report == bytes([name == "back"])
    assert len(serials) == 2


def packet(address, code, sequence=0):
    """With OSDP's checksum, which a panel may use in place of the CRC."""
    head = bytes([0x53, address, 7, 0, sequence, code])
    return b"\xff" + head + bytes([-sum(head) % 256])


def test_every_poll_is_answered_among_the_traffic_of_other_readers():
    line = devices.Terminal()
    others = b"".join(packet(at, 0x60) + packet(at | 0x80, 0x40) for at in range(1, 8)) * 10
    with running(Panel, line.port, None) as (ours, _):
        wait_until(lambda: ours._link.port.is_open, "the port")
        for _ in range(14):
            os.write(line.near, others + packet(0, 0x60))
            assert wait_until(lambda: line.read(64), "an answer", 1).lstrip(b"\xff")[:2] == b"S\x80"
