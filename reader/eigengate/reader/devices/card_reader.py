"""An OSDP card reader, for which this program is the control panel."""

import logging
import math
import time
from collections import deque

import osdp

from eigengate.reader.devices import bus
from eigengate.reader.devices.cards import Card, CardFormat
from eigengate.reader.devices.parts import CardSource, Listener, Presence
from eigengate.reader.devices.signals import Signal
from eigengate.reader.errors import ReaderError

log = logging.getLogger(__name__)

# A reader first hands over whatever it read while nobody polled it.
_BACKLOG_SECONDS = 0.5
# libosdp itself would wait five minutes before it tried a lost reader again.
_RESTART_SECONDS = 3.0
_SHOWN_SECONDS = 3.0
_NEEDS = {
    osdp.commands.LED: osdp.Capability.LEDControl,
    osdp.commands.Buzzer: osdp.Capability.AudibleControl,
}


class Poller:
    """Polls one device, and tries again soon whenever it is lost."""

    def __init__(self, link: bus.Bus, flags: list[osdp.LibFlag] | None = None) -> None:
        self.panel = osdp.ControlPanel([link.info(flags)], bus.LOG_LEVEL)
        self._link, self._tried_at = link, time.monotonic()

    def is_linked(self) -> bool:
        """Give libosdp its turn, and return whether the link is up."""
        panel, address, now = self.panel, self._link.address, time.monotonic()
        self._link.port.serve(panel.ctx.refresh)
        if panel.is_online(address) and (not self._link.key or panel.is_sc_active(address)):
            self._tried_at = now
            return True
        if not panel.is_pd_enabled(address):
            panel.enable_pd(address)
        elif now - self._tried_at > _RESTART_SECONDS:
            panel.disable_pd(address)
            self._tried_at = now
        return False


class CardReader(CardSource):
    def __init__(self, link: bus.Bus, card_format: CardFormat) -> None:
        self._link, self._format = link, card_format
        self._unsent: deque[osdp.Command] = deque(maxlen=16)
        # The panel's lasting colour, which a reader forgets when it loses power.
        self._resting: list[osdp.Command] = []
        self._shown_at = -math.inf

    def signal(self, signal: Signal) -> None:
        if signal is not Signal.OFFLINE:
            self._shown_at = time.monotonic()
        elif time.monotonic() - self._shown_at < _SHOWN_SECONDS:
            return
        self._unsent.extend(signal.value)

    def obey(self, command: osdp.Command) -> None:
        if isinstance(command, osdp.commands.LED) and command.permanent:
            self._resting = [osdp.commands.LED(permanent=command.permanent)]
        self._unsent.append(command)

    def run(self, door: Listener) -> None:
        poller, address = Poller(self._link), self._link.address
        presence, trusted_from = Presence(door, "card_reader", self._link.port.device), math.inf
        while not door.stopped.is_set():
            is_linked, now = poller.is_linked(), time.monotonic()
            trusted_from = min(trusted_from, now + _BACKLOG_SECONDS) if is_linked else math.inf
            if presence.has_come(is_up := now >= trusted_from):
                status = osdp.commands.Status(type=osdp.StatusReportType.Local)
                self._unsent.extendleft([status, *self._resting])
            while self._unsent:
                command = self._unsent.popleft()
                need = _NEEDS.get(type(command))
                if is_up and (not need or all(poller.panel.check_capability(address, need))):
                    poller.panel.submit_command(address, command)
            while event := poller.panel.get_event(address, timeout=-1):
                if is_up or isinstance(event, osdp.events.Status):
                    self._take(door, event, now)
                elif is_linked:
                    trusted_from = now + _BACKLOG_SECONDS

    def _take(self, door: Listener, event: osdp.Event, now: float) -> None:
        match event:
            case osdp.events.CardRead():
                try:
                    door.presented(Card(self._format.text(event), now, event))
                except ReaderError as error:
                    log.warning("card_unreadable", extra={"cause": str(error)})
                    self.signal(Signal.DENIED)
            case osdp.events.KeyPress():
                door.pressed(event)
            case osdp.events.Status(type=osdp.StatusReportType.Local):
                door.changed(tampered=bool(event.report[0]))
            case osdp.events.Status(type=osdp.StatusReportType.Reader):
                door.changed(tampered=bus.TAMPERED in event.report)
