import pytest
from hypothesis import given
from hypothesis import strategies as st
from osdp.events import CardRead

from eigengate.reader.devices.card_readers import lines
from eigengate.reader.devices.cards import CardFormat
from eigengate.reader.errors import ReaderError

# Even parity, facility 1, number 3, odd parity, and padding.
READ = CardRead(data=(0b1_00000001_0000000000000011_1_000000).to_bytes(4), bits=26)


def test_wiegand26_is_laid_out_as_h10301():
    assert CardFormat().text(READ) == str(65536 + 3)
    assert CardFormat(facility=1, digits=4).text(READ) == "0003"
    assert CardFormat(facility=1).bits("0003") == READ
    assert CardFormat("hex").text(READ) == "808001C0"


@given(st.sampled_from(["wiegand26", "wiegand34", "wiegand37"]), st.integers(0, 2**24 - 1))
def test_a_number_survives_its_bits(name, number):
    assert CardFormat(name).text(CardFormat(name).bits(str(number))) == str(number)


@pytest.mark.parametrize(
    ("attempt", "cause"),
    [
        (lambda: CardFormat(facility=2).text(READ), "facility"),
        (lambda: CardFormat("wiegand34").text(READ), "26 bits"),
        (lambda: CardFormat().text(CardRead(data=bytes(4), bits=26)), "parity"),
        (lambda: CardFormat(facility=1).bits("65536"), "below 65536"),
        (lambda: CardFormat().bits("A7"), "a number"),
        (lambda: CardFormat("hex").bits("xyz"), "hexadecimal"),
        (lambda: CardFormat(facility=256), "0 to 255"),
    ],
)
def test_a_card_that_does_not_fit_is_refused(attempt, cause):
    with pytest.raises(ReaderError, match=cause):
        attempt()


def test_lines_are_joined_and_noise_is_dropped():
    chunks = [b"00", b"47\r\n\n\x02AB12\x03", b"\xff\xfe\n", b"9" * 999, b"9\n 5 \n"]
    assert [card.text for card in lines(chunks)] == ["0047", "AB12", "5"]
