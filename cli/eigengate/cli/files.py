"""Writing a command's output file."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, BinaryIO

from typer import Option

from eigengate.cli.session import bad_input, file_errors

Force = Annotated[bool, Option("--force", "-f", help="Replace an existing output file.")]


def check_target(target: Path, force: bool) -> None:
    """Refuse to write over a folder or a device, or over a file without `force`."""
    with file_errors(f"cannot write {target}"):
        if target.exists():
            if not target.is_file():
                raise bad_input(f"{target} is not a regular file; choose another")
            if not force:
                raise bad_input(f"{target} exists; add --force, or choose another file")


@contextmanager
def writing(target: Path, force: bool, source: Path | None = None) -> Iterator[BinaryIO]:
    """Yield a file that becomes `target` only once it is whole. `source` is never replaced."""
    with file_errors(f"cannot write {target}"):
        if not target.parent.is_dir():
            raise bad_input(f"cannot write {target}: there is no folder {target.parent}")
        if source and source.exists() and target.exists() and target.samefile(source):
            raise bad_input(f"{target} is the input; choose another file")
        check_target(target, force)
        destination = target.resolve()
        draft = destination.with_name(f".eigengate-{os.urandom(8).hex()}")
        try:
            with draft.open("xb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(destination)
        finally:
            draft.unlink(missing_ok=True)
