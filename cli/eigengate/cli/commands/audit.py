"""`eigengate audit`."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from eigengate.cli import options, output
from eigengate.cli.files import Force, writing
from eigengate.cli.parsing.dates import Calendar
from eigengate.cli.session import connect

if TYPE_CHECKING:
    from eigengate.client import Event

app = typer.Typer(help="List, export and watch the audit trail, and report who came in.")

_HEADERS = ("event", "time", "kind", "gallery", "door", "person", "outcome", "key")


@dataclass(frozen=True)
class Filters(options.Explicit):
    """Which events are wanted."""

    kind: Annotated[list[str] | None, Option(help="Such as decision; repeatable.")] = None
    gallery: Annotated[str | None, Option(help="Of this gallery.")] = None
    door: Annotated[str | None, Option(help="Of this door.")] = None
    person: Annotated[str | None, Option(help="Of this person.")] = None
    allowed: Annotated[bool | None, Option("--allowed/--denied", help="Such decisions.")] = None
    since: Annotated[str | None, Option(help="An ISO date or time; local by default.")] = None
    until: Annotated[str | None, Option(help="Likewise; a date includes its day.")] = None

    def keywords(self, zone: str | None = None) -> dict[str, Any]:
        """Inside `failures`, return them as the SDK's keywords."""
        return {
            "kinds": self.kind,
            "gallery": self.gallery,
            "door": self.door,
            "person_id": self.person,
            "allowed": self.allowed,
            **Calendar.of(zone).options({"since": self.since, "until": self.until}),
        }


@app.command("list")
@options.grouped
def list_events(
    limit: Annotated[int, Option(min=0, help="How many of the latest; 0 for all.")] = 50,
    *,
    filters: Filters,
    link: options.Link,
) -> None:
    """List the latest events, in the order that they happened. This is the default."""
    with connect(link) as client:
        events = client.events(**filters.keywords(), newest_first=True)
        found = list(islice(events, limit or None))[::-1]
        if limit and next(events, None):
            output.say(f"These are the latest {limit}; --limit 0 lists all.", err=True)
    output.listing(link.json, found, _HEADERS, [_shown(one) for one in found], "No events found.")


@app.command()
@options.grouped
def export(
    file: Annotated[Path, Argument(metavar="FILE", help="The CSV to write.", readable=False)],
    force: Force = False,
    *,
    filters: Filters,
    link: options.Link,
) -> None:
    """Write events to a CSV file for a spreadsheet, oldest first."""
    with connect(link) as client:
        total = _save(client.export_events(**filters.keywords()), file, force)
    line = f"Wrote {output.count(total, 'event')} to {file}."
    output.report(link.json, {"path": str(file), "events": total}, line)


@app.command()
@options.grouped
def watch(
    after: Annotated[int | None, Option(min=0, help="Resume after this event id.")] = None,
    limit: Annotated[int, Option(min=0, help="Stop after so many; 0 for never.")] = 0,
    *,
    filters: Filters,
    link: options.Link,
) -> None:
    """Print events as they happen, one a line."""
    with connect(link) as client, client.watch_events(after, **filters.keywords()) as events:
        for event in islice(events, limit or None):
            if link.json:
                output.print_json(event, indent=None)
            else:
                output.say("  ".join(str(cell) for cell in _shown(event) if cell))


@app.command()
@options.grouped
def report(
    time_zone: Annotated[str, Option(metavar="ZONE", help="Such as Europe/Paris.")] = "UTC",
    target: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="Write a CSV file.")
    ] = None,
    force: Force = False,
    *,
    filters: Filters,
    link: options.Link,
) -> None:
    """List who came in: each person's first and last entry on each day."""
    headers = ("day", "gallery", "person", "name", "first", "last", "entries")
    with connect(link) as client:
        wanted = {"time_zone": time_zone, **filters.keywords(time_zone)}
        if target:
            total = _save(client.export_attendance(**wanted), target, force)
            line = f"Wrote {output.count(total, 'row')} to {target}."
            return output.report(link.json, {"path": str(target), "rows": total}, line)
        found = list(client.attendance(**wanted))
        zone = Calendar.of(time_zone).zone
        rows = [
            (
                *(one.day, one.gallery, one.person_id or f"erased #{one.person_number}"),
                one.display_name,
                *(f"{x.astimezone(zone):%H:%M:%S}" for x in (one.first_entry, one.last_entry)),
                one.entries,
            )
            for one in found
        ]
    return output.listing(link.json, found, headers, rows, "Nobody came in.")


def _save(lines: Iterable[str], file: Path, force: bool) -> int:
    """Return how many rows followed the headings."""
    rows = -1
    with writing(file, force) as stream:
        for line in lines:
            stream.write(line.encode())
            rows += 1
    return rows


def _shown(event: "Event") -> tuple[object, ...]:
    return (
        event.event_id,
        output.moment(event.time),
        event.kind,
        event.gallery,
        event.door,
        _who(event),
        output.refusal(str(event.reason)) if event.allowed is False else event.reason,
        event.key_name or event.key_id,
    )


def _who(event: "Event") -> str:
    person = event.person_id or (f"erased #{event.person_number}" if event.person_number else "")
    if event.holder_number in (None, event.person_number):
        return person
    card = f"card of {event.holder_id or f'erased #{event.holder_number}'}"
    return f"{person} with {card}" if person else card
