import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from eigengate.client import Decision
from eigengate.reader.devices.bus import Bus
from eigengate.reader.devices.card_readers import from_osdp
from eigengate.reader.devices.cards import Card, CardFormat
from eigengate.reader.devices.panel import Panel
from eigengate.reader.errors import ReaderError
from tests.support import osdp as devices
from tests.support.waiting import wait_until

FORMAT = CardFormat()


def allow(card):
    return Decision(True, "allowed", "ada", None, card, 1)


@pytest.mark.parametrize("key", [devices.KEY, None])
def test_a_read_that_the_panel_missed_is_never_delivered(key):
    line = devices.Terminal()
    with closing(Panel(Bus(line.port, 9600, 0, key), FORMAT)) as ours:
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
    with (
        closing(Panel(Bus(line.port, 9600, 0, devices.KEY), FORMAT)) as ours,
        devices.panel(line, None) as panel,
    ):
        panel.online_wait(0, timeout=1)
        with pytest.raises(ReaderError, match="offline"):
            ours.open(allow("1"), None, time.monotonic() + 60)
        assert panel.reads == []


def test_what_a_reader_kept_while_offline_is_dropped(caplog):
    caplog.set_level("INFO")
    line = devices.Terminal()
    cards = from_osdp(Bus(line.port, 9600, 0, devices.KEY), FORMAT)
    with devices.card_reader(line) as reader, ThreadPoolExecutor() as pool:
        reader.submit_event(FORMAT.bits("1"))
        first = pool.submit(next, cards)
        wait_until(lambda: "card_reader_up" in caplog.messages, "the link")
        reader.submit_event(FORMAT.bits("2"))
        assert first.result().text == "2"
