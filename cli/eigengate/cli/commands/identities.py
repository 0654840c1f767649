"""The commands of `eigengate people` that put right who is who."""

from typing import Annotated

import typer

from eigengate.cli import options, output
from eigengate.cli.session import connect

app = typer.Typer()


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
def different(
    gallery: options.GalleryName,
    person: options.PersonId,
    other: Annotated[str, typer.Argument(metavar="OTHER", help="The other's id.")],
    undo: Annotated[bool, typer.Option("--undo", help="Take the mark back.")] = False,
    *,
    link: options.Link,
) -> None:
    """Mark two people as different: they are no duplicates, and cannot be merged."""
    with connect(link) as client:
        client.gallery(gallery).mark_different(person, other, undo=undo)
    marked = "no longer marked" if undo else "marked"
    output.report(link.json, {"different": not undo}, f"{person} and {other} are {marked}.")
