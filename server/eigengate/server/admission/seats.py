"""Room for streams in both directions, which stay open for days and hold their latest requests."""

import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from eigengate.server.errors import overloaded
from eigengate.store.records.keys import Key

MOST = 2048
# A reader has one stream, and a few more while the server has yet to notice that they are dead.
_A_DOORS_KEY = 8
# What the requests that all streams hold may take, beyond the bytes that each has for itself.
_SHARED_BYTES, _OWN_BYTES = 128 << 20, 1 << 20


class Seats:
    """A key has `each` streams, and all keys four times that. A door's own key has others."""

    def __init__(self, each: int) -> None:
        self._each, self._lock = min(each, MOST // 8), threading.Lock()
        self._streams: Counter[str | None] = Counter()
        self._bytes = 0

    @contextmanager
    def taken(self, key: Key) -> Iterator[Callable[[int], None]]:
        """Yields what the stream calls with the size of each request. That may refuse it too."""
        limits = {key.id: _A_DOORS_KEY} if key.door else {key.id: self._each, None: 4 * self._each}
        held, is_open = 0, True

        def hold(size: int) -> None:
            nonlocal held
            with self._lock:
                more = max(size - _OWN_BYTES, 0) * is_open - held
                if self._bytes + more > _SHARED_BYTES:
                    raise overloaded()
                self._bytes, held = self._bytes + more, held + more

        with self._lock:
            if any(self._streams[whose] >= most for whose, most in limits.items()):
                raise overloaded()
            self._streams.update(limits.keys())
        try:
            yield hold
        finally:
            is_open = False  # Its reading thread may outlast it.
            hold(0)
            with self._lock:
                self._streams -= Counter(limits.keys())
