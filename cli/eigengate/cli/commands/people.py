"""`eigengate people`."""

import dataclasses
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from eigengate.cli import options, output
from eigengate.cli.commands import cards, identities, invitations
from eigengate.cli.commands.people_import import import_people
from eigengate.cli.files import Force, writing
from eigengate.cli.parsing.dates import Calendar, TimeZone
from eigengate.cli.session import connect

if TYPE_CHECKING:
    from eigengate.client import Person

app = typer.Typer(help="Manage a gallery's people.")
app.command("import")(import_people)
app.add_typer(cards.app)
app.add_typer(identities.app)
app.add_typer(invitations.app)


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
    print_people(found, link.json, f"Nobody found in {gallery}.")


def print_people(found: list["Person"], as_json: bool, if_none: str) -> None:
    output.listing(
        as_json,
        found,
        ["person", "faces", "name", "card", "groups", "valid until", "created"],
        [
            (
                one.person_id,
                one.faces,
                one.display_name,
                _cards(one),
                ", ".join(one.groups),
                "suspended" if one.suspended else output.moment(one.valid_until),
                output.moment(one.create_time),
            )
            for one in found
        ],
        if_none,
    )


def _cards(person: "Person") -> str:
    return ", ".join([*person.cards, *(f"{card} (blocked)" for card in person.blocked_cards)])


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
    card: Annotated[list[str] | None, typer.Option(help="Replaces all; repeatable.")] = None,
    group: Annotated[list[str] | None, typer.Option(help="Replaces all; repeatable.")] = None,
    valid_from: Annotated[str | None, typer.Option(help="An ISO date or time.")] = None,
    valid_until: Annotated[str | None, typer.Option(help="A date includes its day.")] = None,
    consent_reference: Annotated[str | None, typer.Option(help="Where it is on record.")] = None,
    consent_until: Annotated[str | None, typer.Option(help="They are erased after it.")] = None,
    card_only: Annotated[bool | None, typer.Option(help="Admit on the card alone.")] = None,
    suspended: Annotated[bool | None, typer.Option(help="Deny them until lifted.")] = None,
    time_zone: TimeZone = None,
    link: options.Link,
) -> None:
    """Change a person's details. One left out stays, and an empty value clears."""
    texts = {"display_name": display_name, "consent_reference": consent_reference}
    times = {"valid_from": valid_from, "valid_until": valid_until, "consent_until": consent_until}
    with connect(link) as client:
        changes: dict[str, Any] = {
            **{name: text or None for name, text in texts.items() if text is not None},
            **Calendar.of(time_zone).options(times),
        }
        for name, flag in (("card_only", card_only), ("suspended", suspended)):
            if flag is not None:
                changes[name] = flag
        for name, given in (("cards", card), ("groups", group)):
            if given is not None:
                changes[name] = [one for one in given if one]
        changed = client.gallery(gallery).update_person(person, **changes)
    output.report(link.json, changed, f"Updated {changed.person_id}.")
    if not link.json:
        _print_details(changed)


def _print_details(person: "Person") -> None:
    details = {
        "name": person.display_name,
        "suspended": "yes" if person.suspended else "",
        "card": _cards(person),
        "card only": "yes" if person.card_only else "",
        "groups": ", ".join(person.groups),
        "valid from": output.moment(person.valid_from),
        "valid until": output.moment(person.valid_until),
        "consent": "withdrawn" if person.consent_withdrawn else "",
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
    reference: Annotated[str, typer.Option(help="Your own text for the event.")] = "",
    *,
    link: options.Link,
) -> None:
    """Delete a person and their faces."""
    output.confirm(f"Delete {person} from {gallery}?", yes)
    with connect(link) as client:
        revision = client.gallery(gallery).delete_person(person, reference=reference)
        if wait:
            client.gallery(gallery).wait_for_erasure(revision=revision)
    output.report(link.json, {"deleted": person}, f"Deleted {person} from {gallery}.")


@app.command()
@options.grouped
def withdraw_consent(
    gallery: options.GalleryName,
    person: options.PersonId,
    yes: options.Yes = False,
    *,
    link: options.Link,
) -> None:
    """Erase a person's faces, and refuse new ones until they get a --consent-reference."""
    output.confirm(f"Erase the faces of {person}?", yes)
    with connect(link) as client:
        changed = client.gallery(gallery).withdraw_consent(person)
    output.report(link.json, changed, f"Erased the faces of {changed.person_id}.")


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
