"""`eigengate galleries`."""

from typing import TYPE_CHECKING

import typer

from eigengate.cli import options, output
from eigengate.cli.session import connect

if TYPE_CHECKING:
    from eigengate.client import GalleryInfo, Model

app = typer.Typer(help="List, create, show and delete galleries.")


@app.command("list")
def list_galleries(
    server: options.Server = None,
    data: options.Data = options.DEFAULT_DATA,
    as_json: options.Json = False,
) -> None:
    """List the galleries. This is the default."""
    with connect(server, data, as_json) as client:
        found = list(client.galleries())
    if as_json or not found:
        output.report(as_json, found, "No galleries. `eigengate galleries create NAME` makes one.")
    else:
        output.table(
            ["gallery", "people", "faces", "method", "state"],
            [(one.name, one.people, one.faces, one.settings.method, _state(one)) for one in found],
        )


@app.command()
def create(
    gallery: options.GalleryName,
    framing: options.Framing = None,
    features: options.Features = None,
    method: options.Method = None,
    rank: options.Rank = None,
    false_accept_rate: options.FalseAcceptRate = None,
    server: options.Server = None,
    data: options.Data = options.DEFAULT_DATA,
    as_json: options.Json = False,
) -> None:
    """Create an empty gallery."""
    with connect(server, data, as_json) as client:
        info = client.create_gallery(
            gallery,
            framing=framing,
            features=features,
            method=method,
            rank=rank,
            false_accept_rate=false_accept_rate,
        ).info()
    output.report(as_json, info, f"Created {info.name}.")


@app.command()
def show(
    gallery: options.GalleryName,
    server: options.Server = None,
    data: options.Data = options.DEFAULT_DATA,
    as_json: options.Json = False,
) -> None:
    """Show a gallery's settings and the state of its model."""
    with connect(server, data, as_json) as client:
        info = client.gallery(gallery).info()
    if as_json:
        output.print_json(info)
        return
    rows = {
        "gallery": info.name,
        "created": output.moment(info.create_time),
        "people": info.people,
        "faces": info.faces,
        "framing": info.settings.framing,
        "features": info.settings.features,
        "method": info.settings.method,
        "rank": info.settings.rank or "chosen from the data",
        "false accept rate": info.settings.false_accept_rate,
        "state": _state(info),
        "model": describe_model(info.model) if info.model else "none",
    }
    output.table([], rows.items())


@app.command()
def delete(
    gallery: options.GalleryName,
    yes: options.Yes = False,
    server: options.Server = None,
    data: options.Data = options.DEFAULT_DATA,
    as_json: options.Json = False,
) -> None:
    """Delete a gallery with its people, faces and models."""
    output.confirm(f"Delete {gallery} and everyone in it?", yes)
    with connect(server, data, as_json) as client:
        client.delete_gallery(gallery)
    output.report(as_json, {"deleted": gallery}, f"Deleted {gallery}.")


def describe_model(model: "Model") -> str:
    return (
        f"{model.settings.method} at rank {model.rank} on {output.count(model.faces, 'face')} of "
        f"{output.count(model.people, 'person', 'people')}, relative error "
        f"{model.relative_error:.3f}, threshold {model.threshold:.3f}, {model.seconds:.2f} s"
    )


def _state(info: "GalleryInfo") -> str:
    if info.progress:
        return f"{info.progress.stage} ({info.progress.fraction:.0%})"
    if info.fit_error:
        return f"fit failed: {info.fit_error}"
    if not info.faces:
        return "empty"
    return "fitted" if info.model and info.model.revision >= info.revision else "refit due"
