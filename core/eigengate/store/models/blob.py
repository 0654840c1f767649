"""A serialized model, as SQL and Redis both hold it."""

import hashlib
import io
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

# One huge value stalls every other Redis client while it is copied.
CHUNK_BYTES = 1 << 20


@dataclass(frozen=True)
class Blob:
    data: bytes = field(repr=False)

    @classmethod
    def of(cls, chunks: Iterable[bytes]) -> Self:
        """Unlike `bytes.join`, it never holds the chunks beside the whole."""
        whole = io.BytesIO()
        whole.writelines(chunks)
        return cls(whole.getvalue())

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.data).hexdigest()

    def chunks(self) -> Iterator[bytes]:
        for start in range(0, len(self.data), CHUNK_BYTES):
            yield self.data[start : start + CHUNK_BYTES]


class ChunkWriter(io.RawIOBase):
    """A file that passes on each chunk as it fills, with its position, and keeps none."""

    def __init__(self, on_chunk: Callable[[int, bytes], None]) -> None:
        self._on_chunk, self._hash = on_chunk, hashlib.sha256()
        self._position, self._pending = 0, bytearray()

    def write(self, data: Any) -> int:
        rest = view = memoryview(data).cast("B")
        while rest:
            room = CHUNK_BYTES - len(self._pending)
            self._pending += rest[:room]
            rest = rest[room:]
            if len(self._pending) == CHUNK_BYTES:
                self._pass_on()
        return len(view)

    def finish(self) -> str:
        """Passes on the last chunk, and returns the digest of them all."""
        if self._pending:
            self._pass_on()
        return self._hash.hexdigest()

    def _pass_on(self) -> None:
        self._hash.update(self._pending)
        self._on_chunk(self._position, bytes(self._pending))
        self._position, self._pending = self._position + 1, bytearray()
