"""`eigengate train`, `identify` and `verify`."""

from typing import Annotated

import typer

from eigengate.cli import options, output
from eigengate.cli.commands.galleries import describe_model
from eigengate.cli.session import Exit, connect


@options.grouped
def train(gallery: options.GalleryName, *, settings: options.Settings, link: options.Link) -> None:
    """Refit a gallery from scratch. A setting left out stays as it is."""
    with connect(link) as client, output.progress() as advance:
        model = client.gallery(gallery).train(
            **vars(settings),
            on_progress=lambda now: advance(now.stage, now.fraction),
        )
    output.report(link.json, model, f"Trained {gallery}: {describe_model(model)}.")


@options.grouped
def identify(
    gallery: options.GalleryName,
    picture: options.PictureFile,
    top: Annotated[int, typer.Option(help="Candidates a face.")] = 3,
    *,
    link: options.Link,
) -> None:
    """Say who is in a picture. Exits with 1 unless its largest face is a match."""
    with connect(link) as client:
        seen = client.gallery(gallery).identify(picture, top=top)
    if link.json:
        output.print_json(seen)
    elif not seen.faces:
        output.say(seen.verdict)
    else:
        for face in seen.faces:
            answer = face.verdict if face.person_id is None else f"match: {face.person_id}"
            place = f"{face.box.width}x{face.box.height} at {face.box.x},{face.box.y}"
            output.say(f"{answer} (face {place}, threshold {seen.threshold:.3f})")
            output.table(
                ["candidate", "score"],
                [(one.person_id, f"{one.score:.3f}") for one in face.candidates],
            )
    _exit_by(seen.verdict)


@options.grouped
def verify(
    gallery: options.GalleryName,
    person: options.PersonId,
    picture: options.PictureFile,
    liveness: Annotated[bool, typer.Option("--liveness", help="It must pass as live.")] = False,
    *,
    link: options.Link,
) -> None:
    """Check a picture against one person. Exits with 1 unless it is a match."""
    with connect(link) as client:
        check = client.gallery(gallery).verify(person, picture, liveness=liveness)
    line = str(check.verdict)
    if check.score is not None:
        line += f" (score {check.score:.3f}, threshold {check.threshold:.3f})"
    output.report(link.json, check, line)
    _exit_by(check.verdict)


def _exit_by(verdict: str) -> None:
    if verdict != "match":
        raise typer.Exit(Exit.NEGATIVE)
