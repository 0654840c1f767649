"""Bounded concurrency. Each kind of work has its own queue and threads, and doors go first."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from eigengate.server.admission import seats
from eigengate.server.admission.arrivals import Arrivals
from eigengate.server.api.service import Work
from eigengate.server.errors import overloaded

# What the requests that wait in one lane may hold in all.
_WAITING_BYTES = 128 << 20
# Beyond the calls that a lane holds, these threads refuse the others.
_SPARE_THREADS = 8
# Heavy work puts off its start for at most this long, so that busy doors cannot starve it.
_COURTESY_SECONDS = 0.2


class Lane:
    """Lets `running` calls work and `waiting` more queue, and refuses the rest.

    A call does not start while one is at work in the lane that it `yields_to`.
    """

    def __init__(self, running: int, waiting: int, yields_to: "Lane | None" = None) -> None:
        self._running = self._free = running
        self._places, self._bytes, self._yields_to = waiting, 0, yields_to
        self._changed, self._idle = threading.Condition(threading.Lock()), threading.Event()
        self._idle.set()
        # Heavy work's pictures may be slow to send, but a door cannot wait for room.
        self.arrivals = Arrivals(patience=0.5 if yields_to else 0.05)
        self.pool = ThreadPoolExecutor(running + waiting + Arrivals.ROOM + _SPARE_THREADS, "call")

    def enter(self, checkpoint: Callable[[], None], size: int) -> None:
        """Waits for a turn, for a request of `size` bytes."""
        with self._changed:
            if not self._free:
                if not self._places or self._bytes + size > _WAITING_BYTES:
                    raise overloaded()
                self._places, self._bytes = self._places - 1, self._bytes + size
                try:
                    while not self._free:
                        self._changed.wait(0.1)
                        checkpoint()
                finally:
                    self._places, self._bytes = self._places + 1, self._bytes - size
                    if self._free:
                        self._changed.notify()  # In case this call leaves without its turn.
            self._free -= 1
            self._idle.clear()
        if self._yields_to:
            self._yields_to._idle.wait(_COURTESY_SECONDS)

    def leave(self) -> None:
        with self._changed:
            self._free += 1
            self._changed.notify()
            if self._free == self._running:
                self._idle.set()


def lanes(cores: int, queue: int) -> dict[Work, Lane]:
    doors, streams = Lane(2 * cores, max(queue, 8)), max(queue, 8)
    return {
        Work.DECIDING: doors,
        # Each door has one frame under way. They get half of the cores, and when those are busy
        # the doors send fewer, so that decisions keep the rest.
        Work.FOLLOWING: Lane(max(1, cores // 2), seats.MOST, doors),
        # A report that waited behind other work would have its reader take the server for gone.
        Work.REPORTING: Lane(4, seats.MOST),
        Work.MATCHING: Lane(2 * cores, queue, doors),
        Work.ENROLLING: Lane(cores + 1, queue, doors),
        # One can take 600 MiB.
        Work.COMPRESSING: Lane(max(1, cores // 4), queue // 4, doors),
        Work.RECORDS: Lane(8, queue),
        # Streams, which mostly sleep.
        Work.TRAINING: Lane(streams, 0),
        Work.WATCHING: Lane(streams, 0),
        # Streams in both directions, whose requests each queue in their own lane.
        Work.RELAYING: Lane(seats.MOST, 0),
    }
