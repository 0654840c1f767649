"""`eigengate people`."""

import dataclasses
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from eigengate.cli import options, output
from eigengate.cli.commands.people_import import import_people
from eigengate.cli.files import Force, writing
from eigengate.cli.parsing.dates import Calendar, TimeZone
from eigengate.cli.session import connect

if TYPE_CHECKING:
    from eigengate.client import Person

app = typer.Typer(help="Manage a gallery's people.")
app.command("import")(import_people)


@app.command("list")
@options.grouped
def list_people(
    gallery: options.GalleryName,
    search: Annotated[str, typer.Option(help="Words of an id, name, card or group.")] = "",
    *,
    link: options.Link,
) -> None:
    """List a gallery's people. This is the default."""
    with connect(link) as client:
        found = list(client.gallery(gallery).people(search=search))
    output.listing(
        link.json,
        found,
        ["person", "faces", "name", "card", "groups", "valid until", "created"],
        [
            (
                one.person_id,
                one.faces,
                one.display_name,
                one.card,
                ", ".join(one.groups),
                output.moment(one.valid_until),
                output.moment(one.create_time),
            )
            for one in found
        ],
        f"Nobody found in {gallery}.",
    )


@app.command()
@options.grouped
def show(gallery: options.GalleryName, person: options.PersonId, *, link: options.Link) -> None:
    """Show a person and their faces."""
    with connect(link) as client:
        handle = client.gallery(gallery)
        found, faces = handle.person(person), list(handle.faces(person))
    output.report(
        link.json,
        {**dataclasses.asdict(found), "face_list": faces},
        f"{found.person_id}: {output.count(found.faces, 'face')}, "
        f"created {output.moment(found.create_time)}",
    )
    if not link.json:
        _print_details(found)
        output.table(
            ["face", "added", "how"],
            [
                (
                    one.face_id,
                    output.moment(one.create_time),
                    "adopted" if one.adopted else "enrolled",
                )
                for one in faces
            ],
        )


@app.command()
@options.grouped
def update(
    gallery: options.GalleryName,
    person: options.PersonId,
    *,
    display_name: Annotated[str | None, typer.Option(help="A name to show.")] = None,
    card: Annotated[str | None, typer.Option(help="Leading zeros count.")] = None,
    group: Annotated[list[str] | None, typer.Option(help="Replaces all; repeatable.")] = None,
    valid_from: Annotated[str | None, typer.Option(help="An ISO date or time.")] = None,
    valid_until: Annotated[str | None, typer.Option(help="A date includes its day.")] = None,
    consent_reference: Annotated[str | None, typer.Option(help="Where it is on record.")] = None,
    consent_until: Annotated[str | None, typer.Option(help="They are erased after it.")] = None,
    card_only: Annotated[bool | None, typer.Option(help="Admit on the card alone.")] = None,
    time_zone: TimeZone = None,
    link: options.Link,
) -> None:
    """Change a person's details. One left out stays, and an empty value clears."""
    texts = {"display_name": display_name, "card": card, "consent_reference": consent_reference}
    times = {"valid_from": valid_from, "valid_until": valid_until, "consent_until": consent_until}
    with connect(link) as client:
        changes: dict[str, Any] = {
            **{name: text or None for name, text in texts.items() if text is not None},
            **Calendar.of(time_zone).options(times),
        }
        if card_only is not None:
            changes["card_only"] = card_only
        if group is not None:
            changes["groups"] = [name for name in group if name]
        changed = client.gallery(gallery).update_person(person, **changes)
    output.report(link.json, changed, f"Updated {changed.person_id}.")
    if not link.json:
        _print_details(changed)


def _print_details(person: "Person") -> None:
    details = {
        "name": person.display_name,
        "card": person.card,
        "card only": "yes" if person.card_only else "",
        "groups": ", ".join(person.groups),
        "valid from": output.moment(person.valid_from),
        "valid until": output.moment(person.valid_until),
        "consent reference": person.consent_reference,
        "consent until": output.moment(person.consent_until),
    }
    output.table([], [row for row in details.items() if row[1]])


@app.command()
@options.grouped
def delete(
    gallery: options.GalleryName,
    person: options.PersonId,
    yes: options.Yes = False,
    wait: Annotated[
        bool, typer.Option("--wait", help="Return once the erasure is finished.")
    ] = False,
    *,
    link: options.Link,
) -> None:
    """Delete a person and their faces."""
    output.confirm(f"Delete {person} from {gallery}?", yes)
    with connect(link) as client:
        client.gallery(gallery).delete_person(person)
        if wait:
            client.gallery(gallery).wait_for_erasure()
    output.report(link.json, {"deleted": person}, f"Deleted {person} from {gallery}.")


@app.command()
@options.grouped
def duplicates(gallery: options.GalleryName, *, link: options.Link) -> None:
    """List the pairs of people who seem to be one."""
    with connect(link) as client:
        pairs = client.gallery(gallery).duplicates()
    rows = [(one.first, one.second, f"{one.score:.1f}") for one in pairs]
    output.listing(link.json, pairs, ["person", "seems to be", "score"], rows, "No duplicates.")


@app.command()
@options.grouped
def mixed(gallery: options.GalleryName, *, link: options.Link) -> None:
    """List the people whose own faces do not match each other."""
    with connect(link) as client:
        found = client.gallery(gallery).mixed_people()
    rows = [(one.person_id, " ".join(map(str, one.face_ids))) for one in found]
    output.listing(link.json, found, ["person", "faces in doubt"], rows, "No mixed people.")


@app.command()
@options.grouped
def merge(
    gallery: options.GalleryName,
    person: options.PersonId,
    into: Annotated[str, typer.Option(metavar="PERSON", help="The person who stays.")],
    yes: options.Yes = False,
    *,
    link: options.Link,
) -> None:
    """Give a person's faces, events and missing details to another, and delete them."""
    output.confirm(f"Merge {person} into {into}? It cannot be undone.", yes)
    with connect(link) as client:
        kept = client.gallery(gallery).merge_people(person, into=into)
    output.report(link.json, kept, f"Merged {person} into {kept.person_id}.")


@app.command()
@options.grouped
def rename(
    gallery: options.GalleryName,
    person: options.PersonId,
    new_id: Annotated[str, typer.Argument(metavar="NEW_ID", help="Their new id.")],
    *,
    link: options.Link,
) -> None:
    """Change a person's id."""
    with connect(link) as client:
        renamed = client.gallery(gallery).rename_person(person, new_id)
    output.report(link.json, renamed, f"{person} is now {renamed.person_id}.")


@app.command()
@options.grouped
def export(
    gallery: options.GalleryName,
    person: options.PersonId,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The zip to write.", readable=False)],
    force: Force = False,
    *,
    link: options.Link,
) -> None:
    """Write a person's details, pictures and events to a zip file."""
    with connect(link) as client, writing(file, force) as stream:
        size = stream.write(client.gallery(gallery).export_person(person))
    output.report(link.json, {"path": str(file), "bytes": size}, f"Wrote {file}.")
