"""Where cards come from. Each function opens its source and returns its reads, which block."""

import logging
import os
import re
import time
from collections.abc import Iterable, Iterator

import osdp

from eigengate.reader.devices import bus
from eigengate.reader.devices.cards import Card, CardFormat
from eigengate.reader.devices.port import Port
from eigengate.reader.errors import ReaderError

log = logging.getLogger(__name__)

_LONGEST_LINE = 256
# A reader first hands over whatever it read while nobody polled it.
_BACKLOG_SECONDS = 0.5
_CONNECT_SECONDS = 10.0


def from_stdin() -> Iterator[Card]:
    # Unbuffered, since Python cannot exit while a thread holds the lock of `sys.stdin`.
    return lines(iter(lambda: os.read(0, 4096), b""))


def from_serial(device: str, baud: int) -> Iterator[Card]:
    def chunks(port: Port) -> Iterator[bytes]:
        while True:
            yield port.read(4096)
            time.sleep(bus.TURN_SECONDS)

    return lines(chunks(Port(device, baud)))


def lines(chunks: Iterable[bytes]) -> Iterator[Card]:
    """Split at line ends, and at the STX and ETX in which some readers wrap a number."""
    rest = b""
    for chunk in chunks:
        *whole, rest = re.split(b"[\r\n\x02\x03]", rest + chunk)
        rest, now = rest[: _LONGEST_LINE + 1], time.monotonic()
        for line in whole:
            text = line.decode(errors="replace").strip()
            if len(line) > _LONGEST_LINE or "\ufffd" in text or not text.isprintable():
                log.warning("card_unreadable", extra={"cause": "not a short line of text"})
            elif text:
                yield Card(text, now)


def from_osdp(link: bus.Bus, card_format: CardFormat) -> Iterator[Card]:
    return _polled(osdp.ControlPanel([link.open()], bus.LOG_LEVEL), link, card_format)


def _polled(panel: osdp.ControlPanel, link: bus.Bus, card_format: CardFormat) -> Iterator[Card]:
    was_up, began, trusted_from = None, time.monotonic(), float("inf")
    while True:
        panel.ctx.refresh()
        now = time.monotonic()
        linked = panel.is_online(link.address) and (
            not link.key or panel.is_sc_active(link.address)
        )
        trusted_from = min(trusted_from, now + _BACKLOG_SECONDS) if linked else float("inf")
        is_up = now >= trusted_from
        if is_up != was_up and (is_up or was_up or now - began > _CONNECT_SECONDS):
            link.announce("card_reader", was_up := is_up)
        while event := panel.get_event(link.address, timeout=-1):
            if not isinstance(event, osdp.events.CardRead):
                continue
            if not is_up:
                trusted_from = now + _BACKLOG_SECONDS
                continue
            try:
                yield Card(card_format.text(event), now, event)
            except ReaderError as error:
                log.warning("card_unreadable", extra={"cause": str(error)})
        time.sleep(bus.TURN_SECONDS)
