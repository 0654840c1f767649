"""`eigengate people`."""

import dataclasses
from typing import Annotated

import typer

from eigengate.cli import options, output
from eigengate.cli.session import connect

app = typer.Typer(help="List, show and delete a gallery's people.")


@app.command("list")
def list_people(
    gallery: options.GalleryName,
    search: Annotated[str, typer.Option(help="Keep ids that contain this, in any case.")] = "",
    server: options.Server = None,
    data: options.Data = options.DEFAULT_DATA,
    as_json: options.Json = False,
) -> None:
    """List a gallery's people. This is the default."""
    with connect(server, data, as_json) as client:
        found = list(client.gallery(gallery).people(search=search))
    if as_json or not found:
        output.report(as_json, found, f"Nobody found in {gallery}.")
    else:
        output.table(
            ["person", "faces", "created"],
            [(one.person_id, one.faces, output.moment(one.create_time)) for one in found],
        )


@app.command()
def show(
    gallery: options.GalleryName,
    person: options.PersonId,
    server: options.Server = None,
    data: options.Data = options.DEFAULT_DATA,
    as_json: options.Json = False,
) -> None:
    """Show a person and their faces."""
    with connect(server, data, as_json) as client:
        handle = client.gallery(gallery)
        found, faces = handle.person(person), list(handle.faces(person))
    output.report(
        as_json,
        {**dataclasses.asdict(found), "face_list": faces},
        f"{found.person_id}: {output.count(found.faces, 'face')}, "
        f"created {output.moment(found.create_time)}",
    )
    if not as_json:
        output.table(
            ["face", "enrolled"], [(one.face_id, output.moment(one.create_time)) for one in faces]
        )


@app.command()
def delete(
    gallery: options.GalleryName,
    person: options.PersonId,
    yes: options.Yes = False,
    server: options.Server = None,
    data: options.Data = options.DEFAULT_DATA,
    as_json: options.Json = False,
) -> None:
    """Delete a person and their faces."""
    output.confirm(f"Delete {person} from {gallery}?", yes)
    with connect(server, data, as_json) as client:
        client.gallery(gallery).delete_person(person)
    output.report(as_json, {"deleted": person}, f"Deleted {person} from {gallery}.")
