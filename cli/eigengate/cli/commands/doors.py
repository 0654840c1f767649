"""`eigengate doors` and `eigengate decide`."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from eigengate.cli import options, output
from eigengate.cli.commands.people import print_people
from eigengate.cli.parsing.hours import read_window, window_text
from eigengate.cli.session import Exit, bad_input, connect

if TYPE_CHECKING:
    from eigengate.client import DoorInfo, DoorRules

app = typer.Typer(help="Manage doors, and lock them down.")

DoorName = Annotated[str, Argument(metavar="DOOR", help="The door's name.")]


@dataclass(frozen=True)
class RuleOptions(options.Explicit):
    """The rules that a command sets."""

    group: Annotated[list[str] | None, Option(help="Admit this group; repeatable.")] = None
    everyone: Annotated[bool | None, Option(help="Admit people whatever their groups.")] = None
    mode: Annotated[str | None, Option(help="card_and_face (default) or face_only.")] = None
    time_zone: Annotated[str | None, Option(help="Of its hours, such as Europe/Paris.")] = None
    window: Annotated[
        list[str] | None, Option(help='"mon-fri 08:00-18:00 [for GROUP]"; repeatable.')
    ] = None
    holiday: Annotated[list[str] | None, Option(help="A YYYY-MM-DD off; repeatable.")] = None
    lockdown: Annotated[bool | None, Option(help="Deny everyone.")] = None
    card_failures: Annotated[int | None, Option(min=1, help="That lock a card out.")] = None
    door_failures: Annotated[int | None, Option(min=1, help="That raise an alarm.")] = None
    lockout_seconds: Annotated[int | None, Option(min=1, help="How long that lasts.")] = None
    liveness: Annotated[str | None, Option(help="auto (default), required or off.")] = None
    false_accept_rate: Annotated[float | None, Option(help="Its own; 0 for the gallery's.")] = None
    skip_depth: Annotated[bool | None, Option(help="Ask nobody to turn their head.")] = None
    offline: Annotated[
        str | None, Option(help="Without the server: stay_shut (default) or pass_cards.")
    ] = None

    def keywords(self) -> dict[str, Any]:
        """Inside `failures`, return those that were given as the SDK's keywords."""
        given = {name: value for name, value in vars(self).items() if value is not None}
        for name in ("group", "holiday", "window"):
            if name in given:
                read = read_window if name == "window" else str
                given[f"{name}s"] = [read(text) for text in given.pop(name) if text]
        return given


@app.command("list")
@options.grouped
def list_doors(link: options.Link) -> None:
    """List the doors. This is the default."""
    with connect(link) as client:
        found = list(client.doors())
    rows = [
        (one.name, one.gallery, one.rules.mode, _admits(one.rules), _state(one)) for one in found
    ]
    headers = ["door", "gallery", "mode", "admits", "state"]
    output.listing(link.json, found, headers, rows, "There are no doors.")


@app.command()
@options.grouped
def create(
    door: DoorName,
    gallery: Annotated[str, Option(help="The gallery whose people it knows.")],
    rules: RuleOptions,
    link: options.Link,
) -> None:
    """Create a door. It asks for a card and its holder's face, unless --mode says otherwise."""
    with connect(link) as client:
        made = client.create_door(door, gallery=gallery, **rules.keywords()).info()
    _print(made, link.json)


@app.command()
@options.grouped
def show(door: DoorName, link: options.Link) -> None:
    """Show a door and its rules."""
    with connect(link) as client:
        _print(client.door(door).info(), link.json)


@app.command()
@options.grouped
def update(door: DoorName, rules: RuleOptions, link: options.Link) -> None:
    """Change rules, and end a lockout. One left out stays, and an empty value clears a list."""
    with connect(link) as client:
        _print(client.door(door).update(**rules.keywords()), link.json)


@app.command()
@options.grouped
def lockdown(
    doors: Annotated[list[str] | None, Argument(metavar="DOOR", help="The doors' names.")] = None,
    every: Annotated[bool, Option("--all", help="Every door.")] = False,
    end: Annotated[str | None, Option(metavar="ID", help="End this lockdown instead.")] = None,
    *,
    link: options.Link,
) -> None:
    """Lock down several doors, all of them or none, or end such a lockdown."""
    with connect(link) as client:
        if bool(doors) + every + (end is not None) != 1:
            raise bad_input("give either doors, or --all, or --end ID")
        if end is not None:
            found = client.end_lockdown(end)
            rows = [(one.name, _state(one)) for one in found]
            output.listing(link.json, found, ["door", "state"], rows, "")
            return
        begun = client.lock_down(doors or None)
    how = f"End it with: eigengate doors lockdown --end {begun.lockdown_id}"
    output.report(link.json, begun, f"Locked down {', '.join(begun.doors)}. {how}")


@app.command()
@options.grouped
def who(door: DoorName, link: options.Link) -> None:
    """List who may open a door, in their hours and outside a lockdown."""
    with connect(link) as client:
        print_people(list(client.door(door).admitted()), link.json, f"Nobody may open {door}.")


@app.command()
@options.grouped
def delete(door: DoorName, yes: options.Yes = False, *, link: options.Link) -> None:
    """Delete a door, and revoke the keys bound to it."""
    output.confirm(f"Delete the door {door}, and revoke its keys?", yes)
    with connect(link) as client:
        client.delete_door(door)
    output.report(link.json, {"deleted": door}, f"Deleted the door {door}.")


@options.grouped
def decide(
    door: DoorName,
    frames: Annotated[list[Path], Argument(metavar="FRAME", help="Pictures.", readable=False)],
    card: Annotated[str | None, Option(help="The card's number.")] = None,
    *,
    link: options.Link,
) -> None:
    """Ask whether a door opens. Only an allow exits with 0."""
    with connect(link) as client:
        decision = client.door(door).decide(frames, card=card)
    outcome = (
        f"allowed: {decision.person_id}" if decision.allowed else output.refusal(decision.reason)
    )
    if decision.other_faces:
        outcome += f", with {output.count(decision.other_faces, 'other face')} near"
    output.report(link.json, decision, f"{outcome} (event {decision.event_id})")
    if not decision.allowed:
        raise typer.Exit(Exit.NEGATIVE)


def _print(door: "DoorInfo", as_json: bool) -> None:
    rules = door.rules
    if rules.mode == "face_only":
        output.say(
            f"warning: {door.name} asks for a face alone. A mask can open it, and without "
            "the liveness check so can a printed photo.",
            err=True,
        )
    rows = {
        "door": door.name,
        "gallery": door.gallery,
        "state": _state(door),
        "mode": rules.mode,
        "liveness": _liveness(door),
        "false accept rate": rules.false_accept_rate,
        "reader": door.reader,
        **{part: {True: "up", False: "down", None: ""}[up] for part, up in _parts(door).items()},
        "offline": rules.offline,
        "admits": _admits(rules),
        "hours": "; ".join(map(window_text, rules.windows)) or "all",
        "time zone": rules.time_zone,
        "holidays": ", ".join(map(str, rules.holidays)),
        "lockout": f"{rules.lockout_seconds} s, after {rules.card_failures} failures of a card "
        f"or {rules.door_failures} at the door",
    }
    output.listing(as_json, door, [], [row for row in rows.items() if row[1]], "")


def _admits(rules: "DoorRules") -> str:
    if rules.everyone:
        return "everyone in the gallery"
    return ", ".join(rules.groups) or "nobody, until it has --group or --everyone"


def _liveness(door: "DoorInfo") -> str:
    rules = door.rules
    if door.checks_liveness:
        return rules.liveness + ", without depth" * rules.skip_depth
    return "off" if rules.liveness == "off" else "auto, but unchecked until the model is there"


def _parts(door: "DoorInfo") -> dict[str, bool | None]:
    return {"camera": door.camera_up, "card reader": door.card_reader_up, "panel": door.panel_up}


def _state(door: "DoorInfo") -> str:
    troubles = [
        door.rules.lockdown and " ".join(["lockdown", *door.lockdowns]),
        door.locked_until and f"locked out until {output.moment(door.locked_until)}",
        door.reader == "offline" and "reader offline",
        door.tampered and "tampered with",
        *(up is False and f"{part} down" for part, up in _parts(door).items()),
    ]
    return ", ".join(one for one in troubles if isinstance(one, str)) or "active"
