"""Bounded concurrency. Each kind of work has its own queue and threads, and doors go first."""

import threading
import time
from collections import Counter, deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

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
# For so long after a second key has used a lane, it counts as shared.
_SHARED_SECONDS = 10


@dataclass(eq=False)
class _Waiter:
    size: int
    woken: threading.Event = field(default_factory=threading.Event)
    has_turn: bool = False


class Lane:
    """Lets `running` calls work and `waiting` more queue, and refuses the rest.

    Keys share both. The next turn goes to the key with the fewest calls at work, and in a full
    queue, the key that holds most of it makes room. With `halves`, while several keys use the
    lane, half of the turns are kept for those that have no call at work.

    A call does not start while one is at work in the lane that it `yields_to`.
    """

    def __init__(
        self, running: int, waiting: int, yields_to: "Lane | None" = None, *, halves: bool = False
    ) -> None:
        self._running, self._places, self._yields_to = running, waiting, yields_to
        self._share = max(running // 2, 1) if halves else running
        self._lock, self._idle = threading.Lock(), threading.Event()
        self._idle.set()
        self._at_work: Counter[str] = Counter()
        # In the order of their last turns.
        self._queues: dict[str, deque[_Waiter]] = {}
        self._last_key, self._shared_until = "", 0.0
        # Heavy work's pictures may be slow to send, but a door cannot wait for room.
        self.arrivals = Arrivals(patience=0.5 if yields_to else 0.05)
        self.pool = ThreadPoolExecutor(running + waiting + Arrivals.ROOM + _SPARE_THREADS, "call")

    @property
    def waiting(self) -> int:
        return sum(map(len, list(self._queues.values())))

    def enter(self, key: str, checkpoint: Callable[[], None], size: int) -> None:
        """Waits for a turn, for a request of `size` bytes."""
        waiter = _Waiter(size)
        with self._lock:
            if key != self._last_key:
                self._shared_until = time.monotonic() + _SHARED_SECONDS if self._last_key else 0
                self._last_key = key
            self._queues.setdefault(key, deque()).append(waiter)
            self._give_turns()
            self._refuse_excess(key)
        try:
            while not waiter.woken.wait(0.1):
                checkpoint()
        except BaseException:
            with self._lock:
                if not waiter.woken.is_set():
                    self._remove(key, waiter)
            if waiter.has_turn:
                self.leave(key)
            raise
        if not waiter.has_turn:
            raise overloaded()
        if self._yields_to:
            self._yields_to._idle.wait(_COURTESY_SECONDS)

    def leave(self, key: str) -> None:
        with self._lock:
            self._at_work -= Counter([key])
            self._give_turns()
            if not self._at_work:
                self._idle.set()

    def _give_turns(self) -> None:
        most = self._share if time.monotonic() < self._shared_until else self._running
        while self._queues and self._at_work.total() < self._running:
            key = min(self._queues, key=self._at_work.__getitem__)
            if self._at_work[key] and self._at_work.total() >= most:
                return
            queue = self._queues[key] = self._queues.pop(key)
            self._at_work[key] += 1
            self._idle.clear()
            queue[0].has_turn = True
            self._remove(key, queue[0])

    def _refuse_excess(self, newest: str) -> None:
        while self._queues:
            held = {key: sum(x.size for x in queue) for key, queue in self._queues.items()}
            if self.waiting > self._places:
                held = {key: len(queue) for key, queue in self._queues.items()}
            elif sum(held.values()) <= _WAITING_BYTES:
                return
            key = max(held, key=lambda one: (held[one], one == newest))
            self._remove(key, self._queues[key][-1])

    def _remove(self, key: str, waiter: _Waiter) -> None:
        self._queues[key].remove(waiter)
        if not self._queues[key]:
            del self._queues[key]
        waiter.woken.set()


def lanes(cores: int, queue: int) -> dict[Work, Lane]:
    doors, streams = Lane(2 * cores, max(queue, 8)), max(queue, 8)
    return {
        Work.DECIDING: doors,
        # Each door has one frame under way. They get half of the cores, and when those are busy
        # the doors send fewer, so that decisions keep the rest.
        Work.FOLLOWING: Lane(max(1, cores // 2), seats.MOST, doors),
        # A report that waited behind other work would have its reader take the server for gone.
        Work.REPORTING: Lane(4, seats.MOST),
        # Searches are short, and a caller who is refused retries, which costs more than waiting.
        Work.MATCHING: Lane(2 * cores, 4 * queue, doors, halves=True),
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
