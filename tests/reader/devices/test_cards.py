import time

import pytest
from hypothesis import given
from hypothesis import strategies as st
from osdp.events import CardRead

from eigengate.reader.devices.card_lines import lines
from eigengate.reader.devices.cards import CardFormat
from eigengate.reader.errors import ReaderError

# Even parity, facility 1, number 3, odd parity, and padding.
READ = CardRead(data=(0b1_00000001_0000000000000011_1_000000).to_bytes(4), bits=26)


def test_wiegand26_is_laid_out_as_h10301():
    assert CardFormat().text(READ) == str(65536 + 3)
    assert CardFormat(facility=1, digits=4).text(READ) == "0003"
    assert CardFormat(facility=1).bits("0003") == READ
    assert CardFormat("hex").text(READ) == "808001C0"


@pytest.mark.parametrize(
    ("bits", "word"), [(35, 0b11_000000000001_00000000000000000001_1), (48, 0x400001000002)]
)
def test_corporate_1000_has_its_three_parity_bits(bits, word):
    """Company 1, card 1."""
    read = CardRead(data=(word << -bits % 8).to_bytes((bits + 7) // 8), bits=bits)
    assert CardFormat(f"corporate{bits}", facility=1).bits("1") == read
    assert CardFormat(f"hex{bits}").bits(CardFormat("hex").text(read)) == read


NAMES = ["wiegand26", "wiegand34", "wiegand37", "corporate35", "corporate48"]


@given(st.sampled_from(NAMES), st.integers(0, 2**24 - 1))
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
    assert [card.text for card in lines([b"\0", b"\xff47\r", b"4\xff7\r"])] == ["47"]


def test_what_came_before_a_pause_is_no_part_of_a_card():
    def chunks():
        yield b"4"
        time.sleep(0.6)
        yield b"2\n"

    assert [card.text for card in lines(chunks())] == ["2"]
