"""`eigengate reader`."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from eigengate.cli import logs, options, output
from eigengate.cli.camera import CameraOptions, reader_errors, secret, stop_on_signals
from eigengate.cli.session import bad_input, connect

if TYPE_CHECKING:
    from eigengate.client import Decision
    from eigengate.reader.devices.cards import Card, CardFormat
    from eigengate.reader.door import Output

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
        str, Option(help="A card's bits on OSDP: wiegand26, wiegand34, wiegand37 or hex.")
    ] = "wiegand26"
    facility: Annotated[
        int | None, Option(help="The cards' facility code, if people's numbers leave it out.")
    ] = None
    card_digits: Annotated[
        int, Option(min=0, max=20, help="Pad a card's number with zeros to this length.")
    ] = 0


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


@options.grouped
def reader(
    door: Annotated[str, Argument(metavar="DOOR", help="The door's name.")],
    *,
    video: CameraOptions,
    cards: CardOptions,
    outputs: OutputOptions,
    near: Annotated[
        float, Option(help="The least width of a face, as a share of the picture's shorter side.")
    ] = 0.1,
    face_wait: Annotated[float, Option(help="Seconds that a card waits for a face.")] = 2.0,
    timeout: Annotated[float, Option(help="Seconds after which an answer is too late.")] = 3.0,
    link: options.Link,
) -> None:
    """Run a door: decide for each card, or with no card source, for each face that comes near."""
    from eigengate.reader.devices.cards import CardFormat
    from eigengate.reader.door import Limits, Reader

    logs.configure("info")
    with connect(link) as client, reader_errors():
        if not 0 < near <= 1:
            raise bad_input(f"--near must be above 0 and at most 1; got {near}")
        if not (0 < face_wait <= 60 and 0 < timeout <= 60):
            raise bad_input("--face-wait and --timeout must be above 0 and at most 60 seconds")
        card_format = CardFormat(cards.card_format, cards.facility, cards.card_digits)
        running = Reader(
            client.door(door),
            video.source(),
            _cards(cards, card_format),
            _output(outputs, card_format, door),
            Limits(near, face_wait, timeout),
            partial(_print, link.json),
        )
        stop_on_signals(running.stop)
        running.run()


def _cards(given: CardOptions, card_format: "CardFormat") -> "Iterable[Card] | None":
    from eigengate.reader.devices import card_readers
    from eigengate.reader.devices.bus import Bus

    if given.card_reader is not None and given.card_lines is not None:
        raise bad_input("give either --card-reader or --card-lines, not both")
    if given.card_reader is not None:
        key = _key("card reader", given.card_reader_key_file, given.card_reader_plain)
        link = Bus(given.card_reader, given.card_baud, given.card_reader_address, key)
        return card_readers.from_osdp(link, card_format)
    if given.card_lines == "-":
        return card_readers.from_stdin()
    if given.card_lines is not None:
        return card_readers.from_serial(given.card_lines, given.card_baud)
    return None


def _output(given: OutputOptions, card_format: "CardFormat", door: str) -> "Output | None":
    from eigengate.reader.devices.bus import Bus
    from eigengate.reader.devices.panel import Panel
    from eigengate.reader.devices.relay import Relay

    if given.panel is not None and given.relay is not None:
        raise bad_input("give either --panel or --relay, not both")
    if given.panel is not None:
        key = _key("panel", given.panel_key_file, given.panel_plain)
        return Panel(Bus(given.panel, given.panel_baud, given.panel_address, key), card_format)
    return None if given.relay is None else Relay(given.relay, door)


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


def _print(as_json: bool, decision: "Decision", sent: bool) -> None:
    if as_json:
        output.print_json(asdict(decision) | {"sent": sent}, indent=None)
    elif decision.allowed:
        output.say(f"allowed: {decision.person_id}{'' if sent else ' (nothing was sent)'}")
    else:
        output.say(f"denied: {decision.reason}")
