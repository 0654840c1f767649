"""Two streams in one payload: tokens under rANS (Duda, 2013), and raw bits."""

from bisect import bisect_right

import numpy as np
from numpy.typing import NDArray

from eigengate.factor.codec import checkpoints
from eigengate.factor.codec.limits import MAX_TOKENS, damaged

Flags = NDArray[np.bool_]
Longs = NDArray[np.int64]

# Frequencies sum to 2^15, and the state stays in [2^23, 2^31). The loops spell these out for speed.
TOTAL = 1 << 15
_LOW = 1 << 23


class Writer:
    def __init__(self) -> None:
        self._ranges: list[NDArray[np.uint16]] = []
        self._bits = [np.zeros(0, np.uint8)]

    def put_tokens(self, bounds: Longs, contexts: Longs, tokens: Longs) -> None:
        """`bounds` holds a row of cumulative frequencies for each context."""
        starts = bounds[contexts, tokens]
        self._ranges.append(np.array([starts, bounds[contexts, tokens + 1] - starts], np.uint16))

    def put_bits(self, values: Longs, widths: Longs) -> None:
        ends = np.cumsum(widths)
        shifts = np.repeat(ends - 1, widths) - np.arange(widths.sum())
        self._bits.append((np.repeat(values, widths) >> shifts & 1).astype(np.uint8))

    def finish(self) -> bytes:
        """The rANS bytes, then the raw bits' bytes backwards, so that neither needs a length."""
        state, out = _LOW, bytearray()
        for starts, sizes in reversed(self._ranges):
            checkpoints.reach()
            for start, size in zip(starts[::-1].tolist(), sizes[::-1].tolist(), strict=True):
                while state >> 16 >= size:
                    out.append(state & 255)
                    state >>= 8
                state = (state // size << 15) + state % size + start
        raw = np.packbits(np.concatenate(self._bits)).tobytes()
        return state.to_bytes(4, "big") + (raw + out)[::-1]


class Reader:
    def __init__(self, payload: bytes) -> None:
        self._payload = payload
        self._raw = np.frombuffer(payload[::-1] + bytes(8), np.uint8)
        self._state = int.from_bytes(payload[:4], "big")
        self._byte, self._bit, self._tokens = 4, 0, 0
        if not _LOW <= self._state < _LOW << 8:
            raise damaged("the coded factors start wrongly")

    def expect(self, count: int) -> None:
        """Count numbers against the limit before they are read."""
        self._tokens += count
        if self._tokens > MAX_TOKENS:
            raise damaged(f"the factors hold more than {MAX_TOKENS:,} numbers")

    def tokens(self, bounds: Longs, contexts: Longs) -> Longs:
        payload, state, at, rows = self._payload, self._state, self._byte, bounds.tolist()
        found = bytearray()
        try:
            for context in contexts.tolist():
                row, slot = rows[context], state & 32767
                token = bisect_right(row, slot) - 1
                start = row[token]
                state = (row[token + 1] - start) * (state >> 15) + slot - start
                while state < 8388608:
                    state = state << 8 | payload[at]
                    at += 1
                found.append(token)
        except IndexError:
            raise damaged("the coded factors end early") from None
        self._state, self._byte = state, at
        return np.frombuffer(found, np.uint8).astype(np.int64)

    def bits(self, widths: Longs) -> Longs:
        starts = self._bit + np.cumsum(widths) - widths
        self._bit += int(widths.sum())
        if self._unread() < 0:
            raise damaged("the coded factors end early")
        words = np.ndarray(len(self._raw) - 7, ">i8", self._raw, strides=(1,))[starts >> 3]
        values: Longs = words >> (64 - (starts & 7) - widths) & ((1 << widths) - 1)
        return values

    def finish(self) -> None:
        if self._unread() or self._state != _LOW:
            raise damaged("the coded factors do not end where the data does")

    def _unread(self) -> int:
        return len(self._payload) - self._byte - (self._bit + 7) // 8
