"""A card's bits, and the text under which the server knows it."""

from dataclasses import dataclass

from osdp.events import CardRead

from eigengate.reader.errors import ReaderError

# All its bits, those of the card's number, and those that each parity bit covers.
_WIEGAND = {"wiegand26": (26, 16, 12), "wiegand34": (34, 16, 16), "wiegand37": (37, 19, 18)}
_MOST_BYTES = 64


@dataclass(frozen=True)
class Card:
    """A card that was read, at a time by `time.monotonic`. Only OSDP gives its `bits`."""

    text: str
    read_at: float
    bits: CardRead | None = None


@dataclass(frozen=True)
class CardFormat:
    """Wiegand's data bits in decimal, padded to `digits`, or any card's bytes in hexadecimal.

    With a `facility`, cards must have that code, and it is left out of their text.
    """

    name: str = "wiegand26"
    facility: int | None = None
    digits: int = 0

    def __post_init__(self) -> None:
        if self.name == "hex":
            if self.facility is not None or self.digits:
                raise ReaderError("the card format hex has no facility code and no padding")
        elif self.name not in _WIEGAND:
            raise ReaderError(f"a card format is {', '.join(_WIEGAND)} or hex; got {self.name}")
        elif self.facility is not None:
            length, low, _ = _WIEGAND[self.name]
            if not 0 <= self.facility < (limit := 1 << length - 2 - low):
                raise ReaderError(f"a {self.name} facility code is from 0 to {limit - 1}")

    def text(self, read: CardRead) -> str:
        if self.name == "hex":
            return read.data.hex().upper()
        length, low, _ = _WIEGAND[self.name]
        if read.bits != length:
            raise ReaderError(f"the card has {read.bits} bits, but the card format is {self.name}")
        word = int.from_bytes(read.data) >> -length % 8
        number = word >> 1 & (1 << length - 2) - 1
        if word != self._with_parity(number):
            raise ReaderError(f"the card's parity is not that of {self.name}")
        if self.facility is not None:
            facility, number = divmod(number, 1 << low)
            if facility != self.facility:
                raise ReaderError(f"the card's facility code is {facility}, not {self.facility}")
        return str(number).zfill(self.digits)

    def bits(self, text: str) -> CardRead:
        if self.name == "hex":
            try:
                data = bytes.fromhex(text)
            except ValueError:
                data = b""
            if not 0 < len(data) <= _MOST_BYTES:
                raise ReaderError(f"the person's card is not 1 to {_MOST_BYTES} hexadecimal bytes")
            return CardRead(data=data)
        length, low, _ = _WIEGAND[self.name]
        limit = 1 << (length - 2 if self.facility is None else low)
        if not (text.isascii() and text.isdecimal() and int(text) < limit):
            raise ReaderError(f"for {self.name}, the person's card must be a number below {limit}")
        word = self._with_parity((self.facility or 0) << low | int(text))
        return CardRead(data=(word << -length % 8).to_bytes((length + 7) // 8), bits=length)

    def _with_parity(self, number: int) -> int:
        """An even parity bit for the first half goes before, and an odd one for the last after."""
        length, _, covered = _WIEGAND[self.name]
        even = (number >> length - 2 - covered).bit_count() % 2
        odd = 1 - (number % (1 << covered)).bit_count() % 2
        return even << length - 1 | number << 1 | odd
