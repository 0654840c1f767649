"""The memory that all decoding in this process shares."""

import ctypes
import sys
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

from eigengate.vision.pictures.limits import MAX_MEMORY

_NEGLIGIBLE = 2 << 20
# glibc keeps freed memory in each thread's arena unless it is asked to return it.
_trim = getattr(ctypes.CDLL(None), "malloc_trim", None) if sys.platform == "linux" else None


class Budget:
    """Lends bytes in the order of asking. Whoever asks for more than all of them runs alone."""

    def __init__(self, total: int) -> None:
        self._total = self._free = total
        self._queue: deque[object] = deque()
        self._changed = threading.Condition()

    @contextmanager
    def lend(self, size: int) -> Iterator[None]:
        size, ticket = min(size, self._total), object()
        with self._changed:
            self._queue.append(ticket)
            try:
                self._changed.wait_for(lambda: self._queue[0] is ticket and size <= self._free)
                self._free -= size
            finally:
                self._queue.remove(ticket)
                self._changed.notify_all()
        try:
            yield
        finally:
            with self._changed:
                self._free += size
                self._changed.notify_all()


FRAME_MEMORY = 112 << 20
FRAMES = Budget(FRAME_MEMORY)
LARGE = Budget(MAX_MEMORY)


def reserve(memory: int, is_frame: bool) -> AbstractContextManager[None]:
    """Waits for memory. Camera frames have their own, so they never wait for large pictures."""
    if not is_frame:
        return _reserve_large(memory)
    return FRAMES.lend(memory) if memory > _NEGLIGIBLE else nullcontext()


@contextmanager
def _reserve_large(memory: int) -> Iterator[None]:
    with LARGE.lend(memory):
        try:
            yield
        finally:
            if _trim:
                _trim(ctypes.c_size_t(0))
