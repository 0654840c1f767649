"""`eigengate backup` and `restore`. They open the database themselves, and need no server."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, BinaryIO

import typer

from eigengate.cli import output
from eigengate.cli.files import Force, writing
from eigengate.cli.options import DEFAULT_DATA, grouped
from eigengate.cli.server_options import SealingKeyFile
from eigengate.cli.session import Exit, bad_input, failures, file_errors

if TYPE_CHECKING:
    from eigengate.store.sealing_keys import KeySource

_PASSPHRASE = "EIGENGATE_BACKUP_PASSPHRASE"
_SHORTEST_PASSPHRASE = 12

BackupFile = Annotated[Path, typer.Argument(metavar="FILE", help="The backup.", readable=False)]


@dataclass(frozen=True)
class Place:
    """Which database, chosen as `serve` chooses it."""

    data: Annotated[Path, typer.Option(metavar="DIR", help="The data folder.")] = DEFAULT_DATA
    database: Annotated[
        str | None, typer.Option(metavar="URL", help="A postgresql:// URL, in place of SQLite.")
    ] = None
    sealing_key_file: SealingKeyFile = None

    @property
    def keys(self) -> "KeySource":
        from eigengate.store.sealing_keys import KeySource

        return KeySource.of(self.data, self.sealing_key_file)

    @property
    def url(self) -> str:
        from eigengate.store.database import sqlite_url

        return self.database or sqlite_url(self.data)

    def __str__(self) -> str:
        # A URL may hold a password.
        return "the database at the given URL" if self.database else str(self.data)


@grouped
def backup(
    file: BackupFile,
    to: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY", help="Encrypt to this age or SSH public key; repeatable."),
    ] = None,
    clear: Annotated[bool, typer.Option("--clear", help="Do not encrypt it.")] = False,
    force: Force = False,
    *,
    place: Place,
) -> None:
    """Write an encrypted snapshot of the database to a file. Servers may keep running.

    With no --to, it takes a passphrase from EIGENGATE_BACKUP_PASSPHRASE, or asks for one.
    """
    from eigengate.store import age, backup

    counts: backup.Counts = {}

    def write(target: BinaryIO) -> None:
        counts.update(backup.write(place.url, target, place.keys))

    os.umask(0o077)  # The file holds faces, so not even its draft is readable by others.
    with _refusals():
        if to and clear:
            raise bad_input("give either --to or --clear")
        if not place.database:
            own = place.data.resolve() / "eigengate.db"
            if not own.exists():
                raise bad_input(f"{place} holds no database; name one with --data or --database")
            if str(file.resolve()).startswith(str(own)):
                raise bad_input(f"{file} is named like the database's own files; choose another")
        with writing(file, force, place.keys.file) as target:
            if clear:
                write(target)
            else:
                age.Lock(to or (), "" if to else _new_passphrase()).encrypt(write, target)
    how = "in the clear" if clear else "encrypted"
    output.say(f"Wrote {file} from {place}, {how}: {_contents(counts)}.")


@grouped
def restore(
    file: BackupFile,
    identity: Annotated[
        Path | None,
        typer.Option(metavar="FILE", readable=False, help="The private key that opens it."),
    ] = None,
    *,
    place: Place,
) -> None:
    """Load a backup into an empty database, SQLite or PostgreSQL: all of it, or nothing."""
    from eigengate.store import age, backup

    with _refusals(), file_errors(f"cannot restore {file} into {place}"), file.open("rb") as stored:
        if not stored.seekable():
            raise bad_input(f"{file} is read twice, so it must be a regular file")
        if not age.is_encrypted(stored):
            source = backup.rewound(stored)
        elif identity:
            with file_errors(f"cannot read {identity}"):
                private = identity.read_text("utf-8-sig", errors="replace")
            source = partial(age.with_identity, stored, private)
        else:
            passphrase = _passphrase("or give its private key with --identity")
            source = backup.rewound(age.with_passphrase(stored, passphrase))
        counts = backup.restore(place.url, source, place.keys)
    output.say(f"Restored {_contents(counts)} into {place}. The sealing key is in {place.keys}.")


def _passphrase(otherwise: str, *, twice: bool = False) -> str:
    if given := os.environ.get(_PASSPHRASE):
        return given
    if not sys.stdin.isatty():
        raise bad_input(f"the backup needs a passphrase: set {_PASSPHRASE}, {otherwise}")
    return str(typer.prompt("Passphrase", hide_input=True, confirmation_prompt=twice, err=True))


def _new_passphrase() -> str:
    passphrase = _passphrase("give a public key with --to, or ask for --clear", twice=True)
    if len(passphrase) < _SHORTEST_PASSPHRASE:
        raise bad_input(f"the passphrase must have at least {_SHORTEST_PASSPHRASE} characters")
    return passphrase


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
