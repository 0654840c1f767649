"""An access control panel, to which this program is an OSDP card reader."""

import dataclasses
import queue
import threading
import time

import osdp

from eigengate.client import Decision
from eigengate.reader.devices import bus
from eigengate.reader.devices.cards import Card, CardFormat
from eigengate.reader.errors import ReaderError

_CONNECT_SECONDS = 10.0
_CAPABILITIES = [
    osdp.PDCapability(function_code=code, compliance_level=1, num_items=items)
    for code, items in (
        (osdp.Capability.CardDataFormat, 0),
        (osdp.Capability.LEDControl, 1),
        (osdp.Capability.AudibleControl, 1),
    )
]


class Panel:
    """Answers the panel's polls until it is closed."""

    def __init__(self, link: bus.Bus, card_format: CardFormat) -> None:
        self._link, self._format, self._deadline = link, card_format, 0.0
        self._settled: queue.SimpleQueue[osdp.CompletionStatus] = queue.SimpleQueue()
        self._device = osdp.PeripheralDevice(
            link.open(),
            osdp.PDCapabilities([*_CAPABILITIES]),
            bus.LOG_LEVEL,
            _answer,
            lambda _, status: self._settled.put(status),
        )
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._serve, name="panel", daemon=True)
        self._thread.start()

    def open(self, decision: Decision, card: Card | None, deadline: float) -> None:
        """Hand the person's card to the panel before `deadline`, or never."""
        if not decision.card:
            raise ReaderError("the person has no card to send to the panel")
        # A face-only door ignores the card that was read, so it may be someone else's.
        if card and card.bits and card.text == decision.card:
            read = dataclasses.replace(card.bits, reader_no=0)
        else:
            read = self._format.bits(decision.card)
        with self._device.lock:
            while not self._settled.empty():
                self._settled.get()
            self._deadline = deadline
            if not (self.is_up and self._device.submit_event(read)):
                raise ReaderError("the panel is offline")
        try:
            status = self._settled.get(timeout=max(0, deadline - time.monotonic()) + 1)
        except queue.Empty:
            status = None
        if status is not osdp.CompletionStatus.Ok:
            raise ReaderError("the panel did not take the card in time")

    def close(self) -> None:
        self._closed.set()
        self._thread.join()

    @property
    def is_up(self) -> bool:
        return self._device.is_online() and (not self._link.key or self._device.is_sc_active())

    def _serve(self) -> None:
        """libosdp's own loop would keep a read queued for whenever the panel next polls."""
        was_up, began = None, time.monotonic()
        while not self._closed.wait(bus.TURN_SECONDS):
            with self._device.lock:
                now, is_up = time.monotonic(), self.is_up
                if now > self._deadline or not is_up:
                    self._device.flush_events()
                self._device.ctx.refresh()
            if is_up != was_up and (is_up or was_up or now - began > _CONNECT_SECONDS):
                self._link.announce("panel", was_up := is_up)
            while self._device.get_command(timeout=-1):
                pass  # It keeps a copy of every command.


def _answer(command: osdp.Command) -> osdp.Command | None:
    match command:
        case osdp.commands.LED() | osdp.commands.Buzzer() | osdp.commands.Text():
            return None
        case osdp.commands.Status(type=osdp.StatusReportType.Local):
            return dataclasses.replace(command, report=bytes(2))  # No tamper, no power failure.
    # That includes a new key or address, which would be forgotten at the next start.
    raise osdp.NakError(osdp.NakCode.Record)
