"""`eigengate reader` and `eigengate pair`."""

import inspect
import tomllib
from dataclasses import asdict
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from eigengate.cli import logs, options, output
from eigengate.cli.camera import CameraOptions, reader_errors, stop_on_signals
from eigengate.cli.devices import CardOptions, OutputOptions
from eigengate.cli.session import bad_input, connect, failures, file_errors

if TYPE_CHECKING:
    from eigengate.client import Decision


def _configure(context: typer.Context, file: Path | None) -> None:
    """Makes a file's values the defaults of the other options."""
    if file is None:
        return
    try:
        given = tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise typer.BadParameter(f"cannot read {file}: {error}") from None
    names = inspect.signature(reader).parameters.keys() - {"config"}
    for key, value in given.items():
        if key.replace("-", "_") not in names or not isinstance(value, str | int | float):
            raise typer.BadParameter(f"{file}: {key} must be an option of reader, with one value")
    # As text, a value is checked as if it had been typed.
    context.default_map = {key.replace("-", "_"): str(value) for key, value in given.items()}


DoorName = Annotated[str, Argument(metavar="DOOR", help="The door's name.")]
Config = Annotated[
    Path | None,
    Option(metavar="FILE", is_eager=True, callback=_configure, help="The options, as TOML."),
]


@options.grouped
def reader(
    door: DoorName,
    *,
    config: Config = None,
    video: CameraOptions,
    cards: CardOptions,
    outputs: OutputOptions,
    near: Annotated[
        float, Option(help="The least width of a face, as a share of the picture's shorter side.")
    ] = 0.1,
    face_wait: Annotated[float, Option(help="Seconds that a card waits for a face.")] = 2.0,
    timeout: Annotated[float, Option(help="Seconds after which an answer is too late.")] = 3.0,
    state: Annotated[
        Path,
        Option(metavar="DIR", readable=False, help="Where it keeps what must outlast a restart."),
    ] = Path("~/.local/state/eigengate"),
    link: options.Link,
) -> None:
    """Run a door: decide for each card, or with no card source, for each face that comes near."""
    from eigengate.reader.door import Devices, Limits, Reader
    from eigengate.reader.memory import Memory

    logs.configure("info")
    with connect(link) as client, reader_errors():
        if not 0 < near <= 1:
            raise bad_input(f"--near must be above 0 and at most 1; got {near}")
        if not (0 < face_wait <= 60 and 0 < timeout <= 60):
            raise bad_input("--face-wait and --timeout must be above 0 and at most 60 seconds")
        running = Reader(
            client.door(door),
            Devices(video.source(), cards.source(door), outputs.output(door, cards.format())),
            Memory(state.expanduser(), link.address, door),
            Limits(near, face_wait, timeout),
            partial(_print, link.json),
        )
        stop_on_signals(running.stop)
        running.run()


class Device(StrEnum):
    CARD_READER = "card-reader"
    PANEL = "panel"


@options.grouped
def pair(
    device: Annotated[Device, Argument(metavar="DEVICE", help="card-reader or panel.")],
    door: DoorName,
    *,
    config: Config = None,
    cards: CardOptions,
    outputs: OutputOptions,
    wait: Annotated[int, Option(min=1, help="Seconds to wait for the device.")] = 60,
) -> None:
    """Agree on an OSDP key with a device that has the default one, and write it to its key file."""
    from eigengate.reader.devices import pairing

    is_panel = device is Device.PANEL
    file = outputs.panel_key_file if is_panel else cards.card_reader_key_file
    with failures(as_json=False), reader_errors(), file_errors(f"cannot keep the key in {file}"):
        if file is None:
            raise bad_input(f"name the file for the key, with --{device}-key-file")
        if is_panel:
            pairing.with_panel(outputs.link(door, None), file, wait)
        else:
            pairing.card_reader(cards.link(door, None), file, wait)
    output.say(f"Paired. The key is in {file}.")


def _print(as_json: bool, decision: "Decision", sent: bool) -> None:
    if as_json:
        output.print_json(asdict(decision) | {"sent": sent}, indent=None)
    elif decision.allowed:
        output.say(f"allowed: {decision.person_id}{'' if sent else ' (nothing was sent)'}")
    else:
        output.say(output.refusal(decision.reason))
