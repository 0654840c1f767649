"""`eigengate people`."""

import dataclasses
from typing import Annotated

import typer

from eigengate.cli import options, output
from eigengate.cli.session import connect

app = typer.Typer(help="List, show and delete a gallery's people.")


@app.command("list")
@options.grouped
def list_people(
    gallery: options.GalleryName,
    search: Annotated[str, typer.Option(help="Keep ids that contain this, in any case.")] = "",
    *,
    link: options.Link,
) -> None:
    """List a gallery's people. This is the default."""
    with connect(link) as client:
        found = list(client.gallery(gallery).people(search=search))
    if link.json or not found:
        output.report(link.json, found, f"Nobody found in {gallery}.")
    else:
        output.table(
            ["person", "faces", "created"],
            [(one.person_id, one.faces, output.moment(one.create_time)) for one in found],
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
