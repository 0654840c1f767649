"""`eigengate enroll`: files and folders into a gallery."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from eigengate.cli import options, output
from eigengate.cli.parsing.folders import HIDDEN, Findings
from eigengate.cli.session import Exit, bad_input, connect

if TYPE_CHECKING:
    from eigengate.client import Gallery

# Few enough for the bar to move, and for one person's pictures to be shared among cores.
_FILES_PER_CALL = 16

Create = Annotated[
    bool, typer.Option("--create", help="Create a missing gallery, with the settings below.")
]


@dataclass(frozen=True)
class Enrolled:
    """A picture that the gallery holds."""

    path: str
    person_id: str
    face_id: int
    duplicate: bool


@options.grouped
def enroll(
    gallery: options.GalleryName,
    paths: Annotated[
        list[Path],
        typer.Argument(
            metavar="PATH",
            readable=False,
            help="Folders with one subfolder a person; with --person, any files and folders.",
        ),
    ],
    person: Annotated[str | None, typer.Option(metavar="ID", help="Whose pictures.")] = None,
    pick: Annotated[
        str | None, typer.Option(help="Of several faces: 'largest', or a number that detect lists.")
    ] = None,
    force: Annotated[
        bool, typer.Option("--force", help="Enrol faces that seem to be someone else's.")
    ] = False,
    create: Create = False,
    *,
    settings: options.Settings,
    link: options.Link,
) -> None:
    """Enrol pictures. Safe to repeat."""
    found = Findings()
    for path in paths:
        found.add(path, person)
    enrolled: list[Enrolled] = []
    with connect(link) as client:
        try:
            if not found.people:
                raise bad_input(
                    "no pictures to enrol: give files with --person ID, "
                    "or a folder with one subfolder a person"
                )
            handle = client.gallery(gallery)
            make = partial(client.create_gallery, gallery, **vars(settings))
            require_gallery(handle, make if create else None)
            enrolled.extend(
                send_pictures(
                    handle, found, int(pick) if pick and pick.isdecimal() else pick, force
                )
            )
        finally:
            for one in found.skipped:
                output.say(f"skipped {one.path}: {one.message}", err=True)
    new = [one for one in enrolled if not one.duplicate]
    people = output.count(len({one.person_id for one in new}), "person", "people")
    output.report(
        link.json,
        {"gallery": gallery, "accepted": enrolled, "skipped": found.skipped},
        f"Enrolled {output.count(len(new), 'picture')} of {people} in {gallery}; "
        f"{len(enrolled) - len(new)} already there, {len(found.skipped)} skipped.",
    )
    if any(one.reason != HIDDEN for one in found.skipped):
        raise typer.Exit(Exit.NEGATIVE)


def require_gallery(gallery: "Gallery", create: Callable[[], object] | None) -> None:
    """Call `create` if the gallery is missing, or with none say how to create it."""
    from eigengate.client import AlreadyExistsError, NotFoundError

    try:
        gallery.info()
    except NotFoundError as error:
        if create is None:
            raise NotFoundError(
                f"{error.message}; add --create to create it", error.reason
            ) from error
        with suppress(AlreadyExistsError):
            create()


def send_pictures(
    gallery: "Gallery", found: Findings, pick: str | int | None, force: bool
) -> Iterator[Enrolled]:
    """Enrol each person's files, and add those that are refused to `found.skipped`."""
    from eigengate.client import InvalidRequestError

    calls = [
        (person, files[start : start + _FILES_PER_CALL])
        for person, files in found.people.items()
        for start in range(0, len(files), _FILES_PER_CALL)
    ]
    with output.progress() as advance:
        results = gallery.enroll_many(calls, pick=pick, force=force)
        for number, ((person, files), result) in enumerate(zip(calls, results, strict=True), 1):
            advance(person, number / len(calls))
            if failure := result.failure:
                # One badly named folder must not stop the others.
                if failure.reason != "INVALID_NAME" or len(found.people) == 1:
                    raise InvalidRequestError(failure.message, failure.reason)
                for file in files:
                    found.skip(file, "invalid_name", failure.message)
            if not (done := result.enrollment):
                continue
            for refused in done.rejected:
                found.skip(files[refused.index], refused.reason, refused.message)
            for one in done.accepted:
                yield Enrolled(str(files[one.index]), person, one.face_id, one.duplicate)
