"""Bounded concurrency. Each kind of work queues apart, so that none can starve a door."""

import threading
from collections.abc import Callable

from eigengate.server.api.service import Work
from eigengate.server.errors import Exhausted


class Lane:
    """Lets `running` calls work and `waiting` more queue, and refuses the rest."""

    def __init__(self, running: int, waiting: int) -> None:
        self.capacity = running + waiting
        self._free, self._places = running, waiting
        self._changed = threading.Condition(threading.Lock())

    def enter(self, checkpoint: Callable[[], None]) -> None:
        with self._changed:
            if not self._free:
                if not self._places:
                    message = "the server is overloaded; try again shortly"
                    raise Exhausted("OVERLOADED", message)
                self._places -= 1
                try:
                    while not self._free:
                        self._changed.wait(0.1)
                        checkpoint()
                finally:
                    self._places += 1
                    if self._free:
                        self._changed.notify()  # In case this call leaves without its turn.
            self._free -= 1

    def leave(self) -> None:
        with self._changed:
            self._free += 1
            self._changed.notify()


def lanes(cores: int, queue: int) -> dict[Work, Lane]:
    return {
        Work.MATCHING: Lane(2 * cores, queue),
        Work.ENROLLING: Lane(cores + 1, queue),
        Work.COMPRESSING: Lane(max(1, cores // 2), queue // 4),
        Work.RECORDS: Lane(8, queue),
        # Streams, which mostly sleep.
        Work.WAITING: Lane(max(queue, 8), 0),
        # Streams in both directions, whose requests each queue in their own lane.
        Work.RELAYING: Lane(max(queue, 8), 0),
    }
