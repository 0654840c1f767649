"""Keys that may call only so often. Each server counts by itself."""

import threading
import time

from eigengate.server.errors import Exhausted
from eigengate.store.records.keys import Key


class Rates:
    """A key that was quiet may make a second's worth of calls at once."""

    def __init__(self) -> None:
        self._lock, self._free_at = threading.Lock(), dict[str, float]()

    def count(self, key: Key) -> None:
        if not (rate := key.calls_per_second):
            return
        with self._lock:
            now = time.monotonic()
            free_at = max(self._free_at.get(key.id, now), now) + 1 / rate
            if free_at > now + max(1, 1 / rate):
                raise Exhausted("RATE_LIMITED", f"this key may make {rate:g} calls a second")
            self._free_at[key.id] = free_at
