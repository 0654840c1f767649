"""`eigengate galleries`."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from eigengate.cli import options, output, weights
from eigengate.cli.session import connect, file_errors

if TYPE_CHECKING:
    from eigengate.client import GalleryInfo, Model

app = typer.Typer(help="List, create, show and delete galleries.")


@app.command("list")
@options.grouped
def list_galleries(*, link: options.Link) -> None:
    """List the galleries. This is the default."""
    with connect(link) as client:
        found = list(client.galleries())
    if link.json or not found:
        output.report(
            link.json, found, "No galleries. `eigengate galleries create NAME` makes one."
        )
    else:
        output.table(
            ["gallery", "people", "faces", "method", "state"],
            [(one.name, one.people, one.faces, one.settings.method, _state(one)) for one in found],
        )


@app.command()
@options.grouped
def create(gallery: options.GalleryName, *, settings: options.Settings, link: options.Link) -> None:
    """Create an empty gallery."""
    with connect(link) as client:
        info = client.create_gallery(gallery, **vars(settings)).info()
    output.report(link.json, info, f"Created {info.name}.")


@app.command()
@options.grouped
def show(gallery: options.GalleryName, *, link: options.Link) -> None:
    """Show a gallery's settings and the state of its model."""
    with connect(link) as client:
        info = client.gallery(gallery).info()
    if link.json:
        output.print_json(info)
        return
    rows = {
        "gallery": info.name,
        "created": output.moment(info.create_time),
        "people": info.people,
        "faces": info.faces,
        "framing": info.settings.framing,
        "features": info.settings.features,
        "extractor": info.extractor,
        "method": info.settings.method,
        "rank": info.settings.rank or "chosen from the data",
        "false accept rate": info.settings.false_accept_rate,
        "solver": info.settings.solver,
        "threshold at": info.settings.threshold,
        "adopts faces": "yes" if info.settings.adopt else "no",
        "requires consent": "yes" if info.settings.require_consent else "no",
        "records searches": "yes" if info.settings.record_searches else "no",
        "state": _state(info),
        "erasure": "pending" if info.erasure_pending else "finished",
        "model": describe_model(info.model) if info.model else "none",
    }
    output.table([], rows.items())
    if info.settings.features == "auto" and weights.features_of(info.extractor) == "texture":
        output.say(
            f"This gallery uses no neural models, so {weights.COST_OF_NONE}. Run `eigengate models "
            f"pull`, restart the server, and run `eigengate train {shlex.quote(info.name)}`."
        )


@app.command()
@options.grouped
def delete(gallery: options.GalleryName, yes: options.Yes = False, *, link: options.Link) -> None:
    """Delete a gallery with its people, faces and models."""
    output.confirm(f"Delete {gallery} and everyone in it?", yes)
    with connect(link) as client:
        client.delete_gallery(gallery)
    output.report(link.json, {"deleted": gallery}, f"Deleted {gallery}.")


@app.command()
@options.grouped
def pictures(
    gallery: options.GalleryName,
    folder: Annotated[Path, typer.Argument(help="Where to write the PNGs.", file_okay=False)],
    count: Annotated[int, typer.Option(help="How many basis images.")] = 16,
    probe: Annotated[Path | None, typer.Option(help="A picture to redraw in the basis.")] = None,
    *,
    link: options.Link,
) -> None:
    """Draw a gallery's mean face and basis."""
    with connect(link) as client:
        drawn = client.gallery(gallery).model_pictures(count=count, picture=probe)
        images = {"mean": drawn.mean, "reconstruction": drawn.reconstruction}
        images |= {f"basis-{number:03}": image for number, image in enumerate(drawn.basis, 1)}
        files = {folder / f"{name}.png": image for name, image in images.items() if image}
        with file_errors(f"cannot write in {folder}"):
            folder.mkdir(parents=True, exist_ok=True)
            for file, image in files.items():
                file.write_bytes(image)
    written = {"files": [str(file) for file in files], "spectrum": drawn.spectrum}
    output.report(link.json, written, f"Wrote {len(files)} pictures in {folder}.")


@app.command()
@options.grouped
def delete_adopted(
    gallery: options.GalleryName,
    person: Annotated[str | None, typer.Option(metavar="ID", help="Default: everyone.")] = None,
    *,
    link: options.Link,
) -> None:
    """Delete the faces that searches adopted."""
    with connect(link) as client:
        deleted = client.gallery(gallery).delete_adopted_faces(person)
    output.report(link.json, {"deleted": deleted}, f"Deleted {output.count(deleted, 'face')}.")


def describe_model(model: "Model") -> str:
    false_accepts, misses = model.expected_false_accept_rate, model.expected_miss_rate
    return (
        f"{model.settings.method} at rank {model.rank} on {output.count(model.faces, 'face')} of "
        f"{output.count(model.people, 'person', 'people')}, relative error "
        f"{model.relative_error:.3f}, threshold {model.threshold:.3f}, {model.seconds:.2f} s"
        + (f", {model.iterations} iterations ({model.stop})" if model.stop else "")
        + (
            "; too few people to measure false accepts"
            if false_accepts is None
            else f"; measured false accepts {false_accepts:.2%}"
        )
        + ("" if misses is None else f", misses {misses:.1%}")
    )


def _state(info: "GalleryInfo") -> str:
    if info.progress:
        return f"{info.progress.stage} ({info.progress.fraction:.0%})"
    if info.fit_error:
        return f"fit failed: {info.fit_error}"
    if not info.faces:
        return "empty"
    return "fitted" if info.model and info.model.revision >= info.revision else "refit due"
