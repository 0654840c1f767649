"""An access control panel, to which this program is an OSDP card reader."""

import dataclasses
import queue
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future

import osdp

from eigengate.client import Decision
from eigengate.reader.devices import bus
from eigengate.reader.devices.cards import Card, CardFormat
from eigengate.reader.devices.parts import Listener, Output, Presence
from eigengate.reader.errors import ReaderError

_KEYS_SECONDS = 3.0
_CAPABILITIES = [
    (osdp.Capability.CardDataFormat, 1, 0),
    (osdp.Capability.LEDControl, 4, 1),
    (osdp.Capability.AudibleControl, 2, 1),
    (osdp.Capability.Readers, 1, 1),
]


def device(
    info: osdp.PDInfo,
    answer: Callable[[osdp.Command], osdp.Command | None],
    settled: Callable[[osdp.Event, osdp.CompletionStatus], None] | None = None,
) -> osdp.PeripheralDevice:
    able = osdp.PDCapabilities([*_CAPABILITIES])
    return osdp.PeripheralDevice(info, able, bus.LOG_LEVEL, answer, settled)


@dataclasses.dataclass(frozen=True)
class _Reply:
    """What a poll is to be answered with before `deadline`, or never."""

    event: osdp.Event
    deadline: float
    is_taken: Future[bool] = dataclasses.field(default_factory=Future)


class Panel(Output):
    gives_signals = True

    def __init__(self, link: bus.Bus, card_format: CardFormat) -> None:
        self._link, self._format = link, card_format
        self._replies: deque[_Reply] = deque()
        self._is_reader_down = self._is_tampered = self.is_up = False

    def open(self, decision: Decision, card: Card | None, deadline: float) -> None:
        if not decision.card:
            raise ReaderError("the person has no card to send to the panel")
        # A face-only door ignores the card that was read, so it may be someone else's.
        is_own = card and card.text == decision.card
        self.pass_on(card if card and is_own else Card(decision.card, 0), deadline)

    def pass_on(self, card: Card, deadline: float) -> None:
        read = dataclasses.replace(card.bits or self._format.bits(card.text), reader_no=0)
        if not self.is_up:
            raise ReaderError("the panel is offline")
        self._replies.append(reply := _Reply(read, deadline))
        try:
            is_taken = reply.is_taken.result(max(0, deadline - time.monotonic()) + 1)
        except TimeoutError:
            is_taken = False
        if not is_taken:
            raise ReaderError("the panel did not take the card in time")

    def press(self, keys: osdp.events.KeyPress) -> None:
        deadline = time.monotonic() + _KEYS_SECONDS
        self._replies.append(_Reply(dataclasses.replace(keys, reader_no=0), deadline))

    def learn(self, *, is_reader_down: bool, is_tampered: bool) -> None:
        self._is_reader_down, was, self._is_tampered = (
            is_reader_down,
            self._is_tampered,
            is_tampered,
        )
        if is_tampered != was:
            self._tell_status()

    def run(self, door: Listener) -> None:
        """libosdp gets one reply at a time, since it keeps each until the panel next polls."""
        settled: queue.SimpleQueue[osdp.CompletionStatus] = queue.SimpleQueue()
        ours = device(self._link.info(), self._answer, lambda _, status: settled.put(status))
        presence, handed = Presence(door, "panel", self._link.port.device), None

        def refresh() -> None:
            if handed and (time.monotonic() > handed.deadline or not self.is_up):
                ours.flush_events()
            ours.ctx.refresh()

        while not door.stopped.is_set():
            self._link.port.serve(refresh)
            self.is_up = ours.is_online() and (not self._link.key or ours.is_sc_active())
            if presence.has_come(self.is_up) and self._is_tampered:
                self._tell_status()
            if handed and not settled.empty():
                handed.is_taken.set_result(settled.get() is osdp.CompletionStatus.Ok)
                handed = None
            while self._replies and not handed:
                reply = self._replies.popleft()
                if self.is_up and ours.submit_event(reply.event):
                    handed = reply
                else:
                    reply.is_taken.set_result(False)
            while command := ours.get_command(timeout=-1):
                if isinstance(command, osdp.commands.LED | osdp.commands.Buzzer):
                    door.commanded(dataclasses.replace(command, reader=0))

    def _tell_status(self) -> None:
        report = bytes([self._is_tampered, 0])  # The second is a failure of power.
        status = osdp.events.Status(type=osdp.StatusReportType.Local, report=report)
        self._replies.append(_Reply(status, float("inf")))

    def _answer(self, command: osdp.Command) -> osdp.Command | None:
        match command:
            case osdp.commands.LED() | osdp.commands.Buzzer():
                return None
            case osdp.commands.Status(type=osdp.StatusReportType.Local):
                return dataclasses.replace(command, report=bytes([self._is_tampered, 0]))
            case osdp.commands.Status(type=osdp.StatusReportType.Reader):
                state = bus.TAMPERED if self._is_tampered else bus.NORMAL
                state = bus.NOT_CONNECTED if self._is_reader_down else state
                return dataclasses.replace(command, report=bytes([state]))
        # That includes a new key or address, which would be forgotten at the next start.
        raise osdp.NakError(osdp.NakCode.Record)
