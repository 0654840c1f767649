"""A second thread speeds up a lone request, and only wastes time among several."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")
U = TypeVar("U")

# After requests have overlapped, each keeps to one thread for this many seconds.
_CROWDED = 0.5


class Pair:
    """Lends one request at a time a second thread, if that `is_allowed`."""

    def __init__(self) -> None:
        self.is_allowed = False
        self._lent, self._local = threading.Lock(), threading.local()
        self._second = ThreadPoolExecutor(1, "faces")
        self._crowded_until = 0.0

    @contextmanager
    def threads(self) -> Iterator[int]:
        """How many threads the caller may keep busy."""
        if not self.is_allowed or getattr(self._local, "is_paired", False):
            yield 1
            return
        if not (first := self._lent.acquire(blocking=False)):
            self._crowded_until = time.monotonic() + _CROWDED
        try:
            yield 2 if time.monotonic() > self._crowded_until else 1
        finally:
            if first:
                self._lent.release()

    def together(self, work: Callable[[T], U], items: Sequence[T]) -> list[U]:
        """`work` on each item. That keeps two threads busier than sharing each run of a network."""
        done: dict[int, U] = {}
        # An odd one out is left for both threads to share.
        waiting = iter(range(len(items) // 2 * 2))

        def take_turns() -> None:
            self._local.is_paired = True
            try:
                done.update((at, work(items[at])) for at in waiting)
            finally:
                self._local.is_paired = False

        if len(items) > 1:
            with self.threads() as threads:
                if threads > 1:
                    second = self._second.submit(take_turns)
                    try:
                        take_turns()
                    finally:
                        second.result()
        return [done[at] if at in done else work(item) for at, item in enumerate(items)]


PAIR = Pair()
together = PAIR.together
