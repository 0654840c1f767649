"""A card's bits, and the text under which the server knows it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from osdp.events import CardRead

from eigengate.reader.errors import ReaderError

_MOST_BYTES = 64


@dataclass(frozen=True)
class _Layout:
    """A format of `length` bits, counted here from the last, which is bit 0.

    data: how many bits, from bit 1 up, hold the facility code and the number.
    number: how many of those, the last, hold the number.
    parities: in turn each parity bit, the bits that it covers, and 1 if it is odd.
    """

    length: int
    data: int
    number: int
    parities: Sequence[tuple[int, Sequence[int], int]]

    def word(self, data: int) -> int:
        word = data << 1
        for place, covered, is_odd in self.parities:
            word |= (sum(word >> bit & 1 for bit in covered) + is_odd) % 2 << place
        return word


def _wiegand(length: int, number: int, covered: int) -> _Layout:
    even, odd = range(length - 1 - covered, length - 1), range(1, covered + 1)
    return _Layout(length, length - 2, number, [(length - 1, even, 0), (0, odd, 1)])


def _corporate(length: int, number: int) -> _Layout:
    """HID's Corporate 1000. Two parity bits cover two of every three bits, and the first all."""
    even = [bit for bit in range(1, length - 2) if bit % 3 != 0]
    odd = [bit for bit in range(1, length - 1) if bit % 3 != 1]
    parities = [(length - 2, even, 0), (0, odd, 1), (length - 1, range(length - 1), 1)]
    return _Layout(length, length - 3, number, parities)


_LAYOUTS = {
    "wiegand26": _wiegand(26, 16, 12),
    "wiegand34": _wiegand(34, 16, 16),
    "wiegand37": _wiegand(37, 19, 18),
    "corporate35": _corporate(35, 20),
    "corporate48": _corporate(48, 23),
}


@dataclass(frozen=True)
class Card:
    """A card that was read, at a time by `time.monotonic`. Only OSDP gives its `bits`."""

    text: str
    read_at: float
    bits: CardRead | None = None


@dataclass(frozen=True)
class CardFormat:
    """A format's data bits in decimal, padded to `digits`, or any card's bytes in hexadecimal.

    With a `facility`, cards must have that code, and it is left out of their text. Bytes do not say
    how many bits a card has, so `hex35` is for cards of 35.
    """

    name: str = "wiegand26"
    facility: int | None = None
    digits: int = 0

    def __post_init__(self) -> None:
        if re.fullmatch("hex([1-9][0-9]{0,2})?", self.name):
            if self.facility is not None or self.digits:
                raise ReaderError("the card format hex has no facility code and no padding")
        elif not (layout := _LAYOUTS.get(self.name)):
            names = f"{', '.join(_LAYOUTS)}, hex, or hex with its bits as in hex35"
            raise ReaderError(f"a card format is {names}; got {self.name}")
        elif not 0 <= (self.facility or 0) < (limit := 1 << layout.data - layout.number):
            raise ReaderError(f"a {self.name} facility code is from 0 to {limit - 1}")

    @property
    def _length(self) -> int:
        """In bits, or 0 for any."""
        layout = _LAYOUTS.get(self.name)
        return layout.length if layout else int(self.name.removeprefix("hex") or 0)

    def text(self, read: CardRead) -> str:
        if self._length not in (0, read.bits):
            raise ReaderError(f"the card has {read.bits} bits, but the card format is {self.name}")
        if not (layout := _LAYOUTS.get(self.name)):
            return read.data.hex().upper()
        word = int.from_bytes(read.data) >> -layout.length % 8
        number = word >> 1 & (1 << layout.data) - 1
        if word != layout.word(number):
            raise ReaderError(f"the card's parity is not that of {self.name}")
        if self.facility is not None:
            facility, number = divmod(number, 1 << layout.number)
            if facility != self.facility:
                raise ReaderError(f"the card's facility code is {facility}, not {self.facility}")
        return str(number).zfill(self.digits)

    def bits(self, text: str) -> CardRead:
        length, size = self._length, (self._length + 7) // 8
        if not (layout := _LAYOUTS.get(self.name)):
            try:
                data = bytes.fromhex(text)
            except ValueError:
                data = b""
            if not 0 < len(data) <= _MOST_BYTES or size not in (0, len(data)):
                sizes = size or f"1 to {_MOST_BYTES}"
                raise ReaderError(f"the person's card is not {sizes} hexadecimal bytes")
            return CardRead(data=data, bits=length or None)
        limit = 1 << (layout.data if self.facility is None else layout.number)
        if not (text.isascii() and text.isdecimal() and int(text) < limit):
            raise ReaderError(f"for {self.name}, the person's card must be a number below {limit}")
        word = layout.word((self.facility or 0) << layout.number | int(text))
        return CardRead(data=(word << -length % 8).to_bytes(size), bits=length)
