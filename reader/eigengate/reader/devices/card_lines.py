"""Cards as lines of text, from standard input or a serial port."""

import logging
import math
import os
import re
import time
from collections.abc import Iterable, Iterator

from eigengate.reader.devices.cards import Card
from eigengate.reader.devices.parts import CardSource, Listener, Presence
from eigengate.reader.devices.port import Port

log = logging.getLogger(__name__)

_LONGEST_LINE = 256
# A reader sends a card in one burst. What came before a longer pause is no part of it.
_PAUSE_SECONDS = 0.5


class Typed(CardSource):
    def run(self, door: Listener) -> None:
        # Unbuffered, since Python cannot exit while a thread holds the lock of `sys.stdin`.
        for card in lines(iter(lambda: os.read(0, 4096), b"")):
            door.presented(card)


class Serial(CardSource):
    """Such a reader is never polled, so it counts as up while its port is there."""

    def __init__(self, port: Port) -> None:
        self._port = port

    def run(self, door: Listener) -> None:
        presence = Presence(door, "card_reader", self._port.device)

        def chunks() -> Iterator[bytes]:
            while not door.stopped.is_set():
                yield self._port.receive()
                presence.has_come(self._port.is_open)

        for card in lines(filter(None, chunks())):
            door.presented(card)


def lines(chunks: Iterable[bytes]) -> Iterator[Card]:
    """Split at line ends, and at the STX and ETX in which some readers wrap a number."""
    rest, last = b"", -math.inf
    for chunk in chunks:
        if (now := time.monotonic()) - last > _PAUSE_SECONDS:
            rest = b""
        *whole, rest = re.split(b"[\r\n\x02\x03]", rest + chunk)
        rest, last = rest[: _LONGEST_LINE + 1], now
        for line in whole:
            # An idle line picks up noise, which then stands before the next card.
            text = re.sub("^[\0-\x1f\x7f\ufffd]+", "", line.decode(errors="replace")).strip()
            if len(line) > _LONGEST_LINE or "\ufffd" in text or not text.isprintable():
                log.warning("card_unreadable", extra={"cause": "not a short line of text"})
            elif text:
                yield Card(text, now)
