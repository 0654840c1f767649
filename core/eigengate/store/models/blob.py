"""A serialized model, as SQL and Redis both hold it."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

# One huge value stalls every other Redis client while it is copied.
CHUNK_BYTES = 1 << 20


@dataclass(frozen=True)
class Blob:
    data: bytes = field(repr=False)

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.data).hexdigest()

    def chunks(self) -> Iterator[bytes]:
        for start in range(0, len(self.data), CHUNK_BYTES):
            yield self.data[start : start + CHUNK_BYTES]
