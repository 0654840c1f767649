"""Redis: a cache of factor matrices and codings, and a bell that wakes workers.

Nothing here is trusted or needed. A model's name holds the SHA-256 that SQL records for it, and
what is read is checked against that; any fault is a miss.
"""

import logging
import re
import threading
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import takewhile
from typing import TypeVar, cast

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from eigengate.store.errors import Damaged, StoreError, Unavailable
from eigengate.store.models.blob import Blob
from eigengate.store.sealing_keys import Sealer

log = logging.getLogger(__name__)
T = TypeVar("T")

_MODELS = "eigengate:model"
_BELL = "eigengate:refit"
_TIMEOUT = 1.0
# After a fault, calls skip Redis for this long rather than each wait for a time-out.
_REST = 2.0
KEEP_SECONDS = 7 * 24 * 3600


@dataclass(frozen=True)
class Entry:
    """A model as one key seals it. Under another key it has another name, and is swept away."""

    gallery_id: str
    digest: str
    key_id: str

    @property
    def name(self) -> str:
        return f"{_MODELS}:{self.gallery_id}:{self.digest}-{self.key_id}"


class Cache:
    def __init__(self, url: str) -> None:
        try:
            self._redis = redis.Redis.from_url(
                url,
                socket_timeout=_TIMEOUT,
                socket_connect_timeout=_TIMEOUT,
                retry=Retry(NoBackoff(), 1),
            )
            # redis-py hands the URL's parameters to each connection, which is made only when used.
            pool = self._redis.connection_pool
            pool.connection_class(**pool.connection_kwargs)
            if pool.connection_kwargs.get("decode_responses"):
                raise ValueError("models are binary, so it cannot have decode_responses")
        except (ValueError, TypeError, AttributeError, redis.RedisError) as error:
            cause = re.sub(r".*unexpected keyword argument", "unknown parameter", str(error))
            raise StoreError("INVALID_URL", f"the Redis URL is not valid: {cause}") from error
        self._resting_until = 0.0
        self._bell_refused = False

    def get(self, entry: Entry, sealer: Sealer) -> Blob | None:
        def chunk(position: int) -> bytes:
            key = f"{entry.name}:{position}"
            try:
                return sealer.open(cast(bytes | None, self._redis.get(key)) or b"", key)
            except (Damaged, Unavailable):
                return b""

        def fetch() -> Blob | None:
            manifest = cast(bytes | None, self._redis.get(f"{entry.name}:manifest"))
            if not (manifest and manifest.isdigit() and len(manifest) < 7):
                return None
            blob = Blob.of(takewhile(bool, map(chunk, range(int(manifest)))))
            return blob if blob.digest == entry.digest else None

        return self._attempt(fetch)

    def put(self, entry: Entry, sealer: Sealer, chunks: Iterable[bytes]) -> None:
        def store() -> None:
            count = 0
            for count, chunk in enumerate(chunks, 1):
                key = f"{entry.name}:{count - 1}"
                self._redis.set(key, sealer.seal(entry.key_id, chunk, key), ex=KEEP_SECONDS)
            self._redis.set(f"{entry.name}:manifest", count, ex=KEEP_SECONDS)

        self._attempt(store)

    def models(self) -> dict[Entry, list[bytes]] | None:
        """The keys of every cached model. None if Redis is away."""

        def scan() -> dict[Entry, list[bytes]]:
            found: dict[Entry, list[bytes]] = {}
            for key in self._redis.scan_iter(f"{_MODELS}:*:*:*", count=1000):
                gallery_id, name = key.decode(errors="replace").split(":")[2:4]
                digest, _, key_id = name.partition("-")
                found.setdefault(Entry(gallery_id, digest, key_id), []).append(key)
            return found

        return self._attempt(scan)

    def delete(self, keys: Iterable[bytes]) -> bool:
        """False if Redis is away."""
        return self._attempt(lambda: [self._redis.delete(key) for key in keys]) is not None

    def ring(self) -> None:
        self._use_bell(lambda: self._redis.publish(_BELL, b""))

    def listen(self, on_ring: Callable[[], None], stop: threading.Event) -> None:
        """Calls `on_ring` for every `ring` anywhere, until `stop` is set or Redis is away."""

        def follow() -> None:
            with self._redis.pubsub(ignore_subscribe_messages=True) as bell:
                bell.subscribe(_BELL)
                while not stop.is_set():
                    if bell.get_message(timeout=0.2):
                        on_ring()

        self._use_bell(follow)
        if self._bell_refused:
            stop.wait()

    def close(self) -> None:
        self._redis.close()

    def _use_bell(self, action: Callable[[], object]) -> None:
        """Redis 7 gives a new user no channels. Workers also poll, so that only delays a refit."""

        def use() -> None:
            try:
                action()
            except redis.exceptions.NoPermissionError as error:
                self._bell_refused = True
                log.warning("redis channel refused", extra={"cause": str(error)})

        if not self._bell_refused:
            self._attempt(use)

    def _attempt(self, action: Callable[[], T]) -> T | None:
        if time.monotonic() < self._resting_until:
            return None
        try:
            return action()
        except redis.RedisError as error:
            self._resting_until = time.monotonic() + _REST
            log.warning("redis unavailable", extra={"cause": str(error)})
            return None
