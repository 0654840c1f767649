"""Turning each of several files into another: where the outputs go, and what a bad file does."""

import os
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import typer

from eigengate.cli import output
from eigengate.cli.files import check_target, writing
from eigengate.cli.session import Exit, bad_input, error_fields, file_errors


@dataclass(frozen=True)
class Converted:
    """An output's content, with what to say of it to a script and to a person."""

    data: bytes
    figures: Mapping[str, object]
    remark: str = ""


def names_folder(destination: str | None, sources: Sequence[Path]) -> bool:
    """Whether the value of --output is a folder rather than a file."""
    if not destination:
        return False
    # Unlike Path.is_dir, this raises no error for a name that is too long or out of reach.
    is_folder = os.path.isdir(destination)  # noqa: PTH112
    return is_folder or destination.endswith(("/", os.sep)) or len(sources) > 1


@dataclass(frozen=True)
class Batch:
    """`sources` has the input of each output. `is_single` if the command line names just one."""

    sources: dict[Path, Path]
    folder: Path | None
    force: bool
    is_single: bool

    @classmethod
    def plan(
        cls, inputs: Sequence[Path], destination: str | None, suffix: str, force: bool
    ) -> Self:
        """Refuses any output that would replace an input, another output or an existing file."""
        folder = Path(destination or "") if names_folder(destination, inputs) else None
        given = {_identity(source) for source in inputs}
        sources, claimed = {}, dict[object, Path]()
        for source in dict.fromkeys(inputs):
            target = (folder or source.parent) / f"{source.stem}{suffix}"
            target = Path(destination) if destination and not folder else target
            if (key := _identity(target)) in given:
                raise bad_input(f"{target} is the input; choose another file")
            if (other := claimed.setdefault(key, source)) != source:
                raise bad_input(f"{other} and {source} would both be written to {target}")
            check_target(target, force)
            sources[target] = source
        return cls(sources, folder, force, len(inputs) == 1 and not folder)

    def run(self, convert: Callable[[Path], Converted], as_json: bool) -> None:
        """Write `convert(source)` to each target. A bad file does not stop the rest."""
        if self.folder:
            with file_errors(f"cannot make the folder {self.folder}"):
                self.folder.mkdir(parents=True, exist_ok=True)
        results: list[dict[str, object]] = []
        for target, source in self.sources.items():
            try:
                with writing(target, self.force) as file:
                    done = convert(source)
                    size = file.write(done.data)
            except Exception as error:
                from eigengate.client import InvalidRequestError

                if self.is_single or not isinstance(error, InvalidRequestError):
                    raise
                output.say(f"Skipped {source}: {error.message}", err=True)
                results.append({"input": str(source), "error": error_fields(error)})
            else:
                paths = {"input": str(source), "output": str(target)}
                results.append({**paths, "bytes": size, **done.figures})
                if not as_json:
                    output.say(f"Wrote {target}: {size} bytes{done.remark}.")
        if as_json:
            output.print_json(results[0] if self.is_single else results)
        if skipped := sum("error" in result for result in results):
            raise typer.Exit(Exit.NEGATIVE if skipped < len(results) else Exit.BAD_INPUT)


def _identity(path: Path) -> object:
    """The same for every name of one file, whether it exists yet or not."""
    try:
        status = path.stat()
    except OSError:
        name = os.path.realpath(path)
        # The usual file systems of macOS and Windows ignore case.
        return name if sys.platform == "linux" else name.casefold()
    return status.st_dev, status.st_ino
