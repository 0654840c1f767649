"""A file whose age tells a health check whether the worker's loops are working."""

import logging
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from eigengate.store.polling import Loop

log = logging.getLogger(__name__)


@contextmanager
def beating(file: Path, loops: Collection[Loop], patience: float = 120.0) -> Iterator[None]:
    """Touches `file` each second, unless a loop has hung or failed for `patience` seconds."""
    reported: list[str] = []

    def step() -> None:
        nonlocal reported
        stalled = [loop.name for loop in loops if time.monotonic() > loop.beat_at + patience]
        if not stalled:
            file.touch()
        elif stalled != reported:
            log.error("worker unhealthy", extra={"tasks": stalled})
        reported = stalled

    file.touch()  # So that a bad path stops the start.
    try:
        with Loop("heartbeat", step, 1):
            yield
    finally:
        file.unlink(missing_ok=True)
