"""A command that works a relay."""

import logging
import os
import shlex
import shutil
import subprocess
import sys
import threading

from eigengate.client import Decision
from eigengate.reader.devices.cards import Card
from eigengate.reader.devices.parts import Output
from eigengate.reader.errors import ReaderError

log = logging.getLogger(__name__)


class Relay(Output):
    """Runs the command with no shell. It is never killed, which could leave the door open."""

    def __init__(self, command: str, door: str) -> None:
        try:
            self._words = shlex.split(command, posix=os.name == "posix")
        except ValueError as error:
            raise ReaderError(f"cannot read the relay's command: {error}") from None
        if not self._words or not shutil.which(self._words[0]):
            raise ReaderError(f"the relay's command names no program that can run: {command!r}")
        self._door = door

    def open(self, decision: Decision, card: Card | None, deadline: float) -> None:
        # The reader's own variables hold its keys and the camera's password.
        env = {k: v for k, v in os.environ.items() if not k.startswith("EIGENGATE_")} | {
            "EIGENGATE_DOOR": self._door,
            "EIGENGATE_PERSON_ID": decision.person_id or "",
            "EIGENGATE_CARD": decision.card or "",
            "EIGENGATE_EVENT_ID": str(decision.event_id),
        }
        try:
            process = subprocess.Popen(
                self._words,
                env=env,
                stdin=subprocess.DEVNULL,
                stdout=sys.stderr,
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            raise ReaderError(f"cannot run the relay's command: {error}") from None
        threading.Thread(target=_reap, args=(process,), name="relay", daemon=True).start()


def _reap(process: subprocess.Popen[bytes]) -> None:
    if status := process.wait():
        log.warning("relay_failed", extra={"status": status})
