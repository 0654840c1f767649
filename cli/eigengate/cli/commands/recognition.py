"""`eigengate train`, `identify`, `verify`, `compare` and `detect`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from eigengate.cli import options, output
from eigengate.cli.commands.galleries import describe_model
from eigengate.cli.session import Exit, connect

if TYPE_CHECKING:
    from eigengate.client import Box, Comparison, Verification

_Face = Annotated[
    int | None,
    typer.Option(min=0, metavar="N", help="Which of that picture's faces, as `detect` lists them."),
]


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
    also: Annotated[
        list[str] | None, typer.Option(metavar="GALLERY", help="Search this one too; repeatable.")
    ] = None,
    false_accept_rate: options.FalseAcceptRate = None,
    *,
    link: options.Link,
) -> None:
    """Say who is in a picture. Exits with 1 unless its largest face is a match."""
    with connect(link) as client:
        seen = client.gallery(gallery).identify(
            picture, top=top, false_accept_rate=false_accept_rate, also=also or ()
        )
    if link.json:
        output.print_json(seen)
    elif not seen.faces:
        output.say(seen.verdict)
    else:
        for face in seen.faces:
            answer = face.verdict if face.person_id is None else f"match: {face.person_id}"
            output.say(f"{answer} (face {_place(face.box)}, threshold {seen.threshold:.3f})")
            output.table(
                ["candidate", "score", "name", *(["gallery", "match"] if also else [])],
                [
                    (one.person_id, f"{one.score:.3f}", one.display_name)
                    + ((one.gallery, "yes" if one.matched else "no") if also else ())
                    for one in face.candidates
                ],
            )
        _say_unlisted(seen.total - len(seen.faces))
    _exit_by(seen.verdict)


@options.grouped
def verify(
    gallery: options.GalleryName,
    person: options.PersonId,
    picture: options.PictureFile,
    liveness: Annotated[bool, typer.Option("--liveness", help="It must pass as live.")] = False,
    false_accept_rate: options.FalseAcceptRate = None,
    *,
    link: options.Link,
) -> None:
    """Check a picture against one person. Exits with 1 unless it is a match."""
    with connect(link) as client:
        check = client.gallery(gallery).verify(
            person, picture, liveness=liveness, false_accept_rate=false_accept_rate
        )
    others = output.count(check.other_faces, "other face")
    _report(check, link, [f"The picture also has {others} nearby."] if check.other_faces else [])


@options.grouped
def compare(
    first: Annotated[Path, typer.Argument(help="An image file.", readable=False)],
    second: Annotated[Path, typer.Argument(help="Another.", readable=False)],
    first_face: _Face = None,
    second_face: _Face = None,
    false_accept_rate: options.FalseAcceptRate = None,
    *,
    link: options.Link,
) -> None:
    """Say whether two pictures show one person. Exits with 1 unless they do."""
    with connect(link) as client:
        check = client.compare(
            first, second, pick=(first_face, second_face), false_accept_rate=false_accept_rate
        )
    choices = [
        f"--{which}-face {place} takes the face {_place(box)}"
        for which, boxes in (("first", check.first_faces), ("second", check.second_faces))
        for place, box in enumerate(boxes)
    ]
    _report(check, link, choices)


@options.grouped
def detect(picture: options.PictureFile, *, link: options.Link) -> None:
    """List the faces in a picture, largest first. Exits with 1 if it has none."""
    with connect(link) as client:
        found = client.detect(picture)
    rows = [
        (place, one.box.x, one.box.y, one.box.width, one.box.height, f"{one.quality:.2f}")
        for place, one in enumerate(found.faces)
    ]
    headers = ["face", "x", "y", "width", "height", "quality"]
    output.listing(link.json, found, headers, rows, "no_face")
    if not link.json:
        _say_unlisted(found.total - len(found.faces))
    if not found.total:
        raise typer.Exit(Exit.NEGATIVE)


def _say_unlisted(faces: int) -> None:
    if faces > 0:
        output.say(f"The picture also has {output.count(faces, 'smaller face')}.")


def _place(box: "Box") -> str:
    return f"{box.width}x{box.height} at {box.x},{box.y}"


def _report(check: "Verification | Comparison", link: options.Link, notes: list[str]) -> None:
    line = str(check.verdict)
    if check.score is not None:
        line += f" (score {check.score:.3f}, threshold {check.threshold:.3f})"
    output.report(link.json, check, line)
    for note in () if link.json else notes:
        output.say(note)
    _exit_by(check.verdict)


def _exit_by(verdict: str) -> None:
    if verdict != "match":
        raise typer.Exit(Exit.NEGATIVE)
