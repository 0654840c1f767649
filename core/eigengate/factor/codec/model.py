"""The adaptive model: an integer is a token and raw bits, and tokens are counted by context."""

import numpy as np

from eigengate.factor.codec.streams import TOTAL, Flags, Longs, Reader, Writer

# The least magnitude of each token, and the raw bits that follow it: an offset, then the sign.
# Token 0 is no number: it says that only zeros remain.
BASES = np.array([0, 0, 1, 2, 3, 4, 6, 8, 12, *(1 << n for n in range(4, 27))])
_WIDTHS = np.array([0, 0, 1, 1, 1, 2, 2, 3, 3, *range(5, 28)])
_WEIGHT = 256
_MEMORY = 4096 * _WEIGHT


class TokenCounts:
    """Token counts for each context, which writer and reader update alike after each run."""

    def __init__(self, prior: Longs) -> None:
        self._counts = prior.copy()

    def write(
        self, writer: Writer, contexts: Longs, values: Longs, alive: Flags | bool = True
    ) -> None:
        magnitudes = np.abs(values)
        tokens = (BASES.searchsorted(magnitudes, "right") - 1) * alive
        self.write_tokens(writer, contexts, tokens)
        writer.put_bits(2 * (magnitudes - BASES[tokens]) + (values < 0), _WIDTHS[tokens])

    def read(self, reader: Reader, contexts: Longs) -> tuple[Longs, Flags]:
        """The values, and where the token was not 0."""
        reader.expect(len(contexts))
        tokens = self.read_tokens(reader, contexts)
        raw = reader.bits(_WIDTHS[tokens])
        magnitudes = BASES[tokens] + (raw >> 1)
        return np.where(raw & 1, -magnitudes, magnitudes), tokens > 0

    def write_tokens(self, writer: Writer, contexts: Longs, tokens: Longs) -> None:
        writer.put_tokens(self._bounds(), contexts, tokens)
        self._learn(contexts, tokens)

    def read_tokens(self, reader: Reader, contexts: Longs) -> Longs:
        tokens = reader.tokens(self._bounds(), contexts)
        self._learn(contexts, tokens)
        return tokens

    def _bounds(self) -> Longs:
        counts = self._counts
        sizes = counts * (TOTAL - counts.shape[1]) // counts.sum(axis=1, keepdims=True) + 1
        bounds = np.zeros((len(counts), counts.shape[1] + 1), np.int64)
        sizes.cumsum(axis=1, out=bounds[:, 1:])
        bounds[:, -1] = TOTAL
        return bounds

    def _learn(self, contexts: Longs, tokens: Longs) -> None:
        counts = self._counts
        seen = np.bincount(contexts * counts.shape[1] + tokens, minlength=counts.size)
        counts += _WEIGHT * seen.reshape(counts.shape)
        counts //= counts.sum(axis=1, keepdims=True) // _MEMORY + 1
