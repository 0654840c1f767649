"""The card reader and the output of a door, from a command's options."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from eigengate.cli import options
from eigengate.cli.camera import secret
from eigengate.cli.session import bad_input

if TYPE_CHECKING:
    from eigengate.reader.devices.bus import Bus
    from eigengate.reader.devices.cards import CardFormat
    from eigengate.reader.devices.parts import CardSource, Output

_KEY = "Its OSDP key, as 32 hexadecimal digits; or set EIGENGATE_{}_KEY."
_PLAIN = "Talk to it without the secure channel."


@dataclass(frozen=True)
class CardOptions(options.Explicit):
    """Where cards come from, and how their bits are written as text."""

    card_reader: Annotated[
        str | None, Option(metavar="PORT", help="The serial port of an OSDP card reader.")
    ] = None
    card_reader_address: Annotated[int, Option(min=0, max=126, help="Its OSDP address.")] = 0
    card_reader_key_file: Annotated[
        Path | None, Option(metavar="FILE", readable=False, help=_KEY.format("CARD_READER"))
    ] = None
    card_reader_plain: Annotated[bool, Option("--card-reader-plain", help=_PLAIN)] = False
    card_lines: Annotated[
        str | None,
        Option(metavar="PORT", help="A serial port that sends a card a line, or - for stdin."),
    ] = None
    card_baud: Annotated[int, Option(min=1, help="The speed of either port.")] = 9600
    card_format: Annotated[
        str, Option(help="On OSDP: wiegand26, 34 or 37, corporate35 or 48, hex or hexBITS.")
    ] = "wiegand26"
    facility: Annotated[
        int | None, Option(help="The cards' facility code, if people's numbers leave it out.")
    ] = None
    card_digits: Annotated[
        int, Option(min=0, max=20, help="Pad a card's number with zeros to this length.")
    ] = 0

    def format(self) -> "CardFormat":
        from eigengate.reader.devices.cards import CardFormat

        return CardFormat(self.card_format, self.facility, self.card_digits)

    def link(self, door: str, key: bytes | None) -> "Bus":
        return _bus(door, self.card_reader, self.card_baud, self.card_reader_address, key)

    def source(self, door: str) -> "CardSource | None":
        from eigengate.reader.devices import card_lines
        from eigengate.reader.devices.card_reader import CardReader
        from eigengate.reader.devices.port import Port

        if self.card_reader is not None and self.card_lines is not None:
            raise bad_input("give either --card-reader or --card-lines, not both")
        if self.card_reader is not None:
            key = _key("card reader", self.card_reader_key_file, self.card_reader_plain)
            return CardReader(self.link(door, key), self.format())
        if self.card_lines == "-":
            return card_lines.Typed()
        if self.card_lines is not None:
            return card_lines.Serial(Port(self.card_lines, self.card_baud))
        return None


@dataclass(frozen=True)
class OutputOptions(options.Explicit):
    """What an allow does."""

    panel: Annotated[
        str | None, Option(metavar="PORT", help="The serial port on which a panel polls by OSDP.")
    ] = None
    panel_address: Annotated[int, Option(min=0, max=126, help="The address that it polls.")] = 0
    panel_key_file: Annotated[
        Path | None, Option(metavar="FILE", readable=False, help=_KEY.format("PANEL"))
    ] = None
    panel_plain: Annotated[bool, Option("--panel-plain", help=_PLAIN)] = False
    panel_baud: Annotated[int, Option(help="The speed of its port.")] = 9600
    relay: Annotated[
        str | None, Option(metavar="COMMAND", help="Run this for each allow, with no shell.")
    ] = None

    def link(self, door: str, key: bytes | None) -> "Bus":
        return _bus(door, self.panel, self.panel_baud, self.panel_address, key)

    def output(self, door: str, card_format: "CardFormat") -> "Output | None":
        from eigengate.reader.devices.panel import Panel
        from eigengate.reader.devices.relay import Relay

        if self.panel is not None and self.relay is not None:
            raise bad_input("give either --panel or --relay, not both")
        if self.panel is not None:
            key = _key("panel", self.panel_key_file, self.panel_plain)
            return Panel(self.link(door, key), card_format)
        return None if self.relay is None else Relay(self.relay, door)


def _bus(door: str, device: str | None, baud: int, address: int, key: bytes | None) -> "Bus":
    from eigengate.reader.devices.bus import Bus
    from eigengate.reader.devices.port import Port

    if not device:
        raise bad_input("name the device's serial port, with --card-reader or --panel")
    return Bus(door, Port(device, baud), address, key)


def _key(whose: str, file: Path | None, plain: bool) -> bytes | None:
    from eigengate.reader.devices.bus import parse_key

    option = "--" + whose.replace(" ", "-")
    variable = f"EIGENGATE_{whose.replace(' ', '_').upper()}_KEY"
    text = secret(file, variable)
    if plain == (text is not None):
        raise bad_input(
            f"the {whose} needs either its OSDP key, from {option}-key-file or {variable}, "
            f"or {option}-plain"
        )
    return None if text is None else parse_key(text, whose)
