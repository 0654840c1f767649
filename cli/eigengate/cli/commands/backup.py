"""`eigengate backup` and `restore`. They open the database themselves, and need no server."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer

from eigengate.cli import output
from eigengate.cli.files import Force, writing
from eigengate.cli.options import DEFAULT_DATA, grouped
from eigengate.cli.session import Exit, bad_input, failures, file_errors

BackupFile = Annotated[Path, typer.Argument(metavar="FILE", help="The backup.", readable=False)]


@dataclass(frozen=True)
class Place:
    """Which database, chosen as `serve` chooses it."""

    data: Annotated[Path, typer.Option(metavar="DIR", help="A SQLite data folder.")] = DEFAULT_DATA
    database: Annotated[
        str | None, typer.Option(metavar="URL", help="A postgresql:// URL, in place of --data.")
    ] = None

    @property
    def url(self) -> str:
        from eigengate.store.database import sqlite_url

        return self.database or sqlite_url(self.data)

    def __str__(self) -> str:
        # A URL may hold a password.
        return "the database at the given URL" if self.database else str(self.data)


@grouped
def backup(file: BackupFile, force: Force = False, *, place: Place) -> None:
    """Write a snapshot of the database to a file. Servers may keep running."""
    from eigengate.store.backup import write

    os.umask(0o077)  # The file holds faces, so not even its draft is readable by others.
    with _refusals():
        if not place.database:
            own = place.data.resolve() / "eigengate.db"
            if not own.exists():
                raise bad_input(f"{place} holds no database; name one with --data or --database")
            if str(file.resolve()).startswith(str(own)):
                raise bad_input(f"{file} is named like the database's own files; choose another")
        with writing(file, force) as target:
            counts = write(place.url, target)
    output.say(f"Wrote {file} from {place}: {_contents(counts)}.")


@grouped
def restore(file: BackupFile, *, place: Place) -> None:
    """Load a backup into an empty database, SQLite or PostgreSQL: all of it, or nothing."""
    from eigengate.store import backup

    with _refusals(), file_errors(f"cannot restore {file} into {place}"), file.open("rb") as source:
        if not source.seekable():
            raise bad_input(f"{file} is read twice, so it must be a regular file")
        counts = backup.restore(place.url, source)
    output.say(f"Restored {_contents(counts)} into {place}.")


@contextmanager
def _refusals() -> Iterator[None]:
    """`failures`, for the store's errors too."""
    from eigengate.store.errors import Conflict, NotFound, StoreError, Unavailable

    exits = {Conflict: Exit.WRONG_STATE, NotFound: Exit.WRONG_STATE, Unavailable: Exit.UNAVAILABLE}
    try:
        with failures(as_json=False):
            yield
    except StoreError as error:
        output.say(f"error: {error}", err=True)
        raise typer.Exit(exits.get(type(error), Exit.BAD_INPUT)) from error


def _contents(counts: dict[str, int]) -> str:
    names = {"galleries": "gallery", "people": "person", "faces": "face"}
    return ", ".join(output.count(counts[many], one, many) for many, one in names.items())
