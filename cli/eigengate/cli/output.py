"""Everything that the commands print. Users' text passes through `plain` on its way out."""

import dataclasses
import json
import math
import shutil
import sys
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import date, datetime, time

import typer

# Persian and Indic names, and emoji, are spelled with these.
_JOINERS = "\u200c\u200d"


def plain(value: object) -> str:
    """Return `value` as one line that a terminal shows and does not obey."""
    if (text := str(value)).isprintable():
        return text
    return "".join(
        char
        if char.isprintable() or char in _JOINERS or unicodedata.category(char) == "Zs"
        else ascii(char)[1:-1]
        for char in text
    )


def say(line: str, *, err: bool = False) -> None:
    typer.echo(plain(line), err=err)


def refusal(reason: str) -> str:
    """A decision that does not allow. To be asked to turn one's head is no denial."""
    return f"{'prompted' if reason == 'turn_head' else 'denied'}: {reason}"


def count(number: int, one: str, many: str = "") -> str:
    return f"{number} {one if number == 1 else many or one + 's'}"


def moment(when: datetime | None) -> str:
    return f"{when.astimezone():%Y-%m-%d %H:%M:%S}" if when else ""


def print_json(value: object, indent: int | None = 2) -> None:
    typer.echo(json.dumps(_jsonable(value), indent=indent, allow_nan=False))


def report(as_json: bool, value: object, line: str) -> None:
    """Print `value` for a script, or `line` for a person."""
    if as_json:
        print_json(value)
    else:
        say(line)


def listing(
    as_json: bool, found: object, headers: Sequence[str], rows: Sequence[Sequence[object]], no: str
) -> None:
    """Print `found` for a script; for a person, its `rows`, or `no` if there are none."""
    if as_json or not rows:
        report(as_json, found, no)
    else:
        table(headers, rows)


def _jsonable(value: object) -> object:
    if value is None or isinstance(value, str | int):
        return value
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, dict):
        return {key: _jsonable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_jsonable(item) for item in value]
    if isinstance(value, date | time):
        return value.isoformat()
    # JSON has no infinity, which is the PSNR of an exact picture.
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return value


def table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print rows in columns, under `headers` if there are any."""
    from rich.cells import cell_len

    cells = [["" if cell is None else plain(cell) for cell in row] for row in rows]
    if not cells:
        return None
    lines = [headers, *cells] if headers else cells
    widths = [max(map(cell_len, column)) + 2 for column in zip(*lines, strict=True)]
    # In a pipe, a row stays on one line for grep.
    if sys.stdout.isatty() and sum(widths) - 2 > shutil.get_terminal_size().columns:
        return _fold(headers, cells)
    texts = [
        "".join(
            x + " " * (width - cell_len(x)) for x, width in zip(line, widths, strict=True)
        ).rstrip()
        for line in lines
    ]
    texts[0] = typer.style(texts[0], bold=True) if headers else texts[0]
    return typer.echo("\n".join(texts))


def _fold(headers: Sequence[str], cells: Sequence[Sequence[str]]) -> None:
    """Fits a table to the terminal, which takes about a second for each 2,000 rows."""
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    columns = [Column(header, overflow="fold") for header in headers or [""] * len(cells[0])]
    grid = Table(*columns, box=None, pad_edge=False, show_header=bool(headers))
    for row in cells:
        grid.add_row(*map(Text, row))
    Console().print(grid)


@contextmanager
def progress() -> Iterator[Callable[[str, float], None]]:
    """Yield a function of a label and a fraction, which moves a bar on a terminal's stderr."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    with Progress(
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
        TextColumn("{task.description}", markup=False),
        console=Console(stderr=True),
        transient=True,
        # Lines for a file or a pipe must not be drawn above the bar instead.
        redirect_stdout=sys.stdout.isatty(),
        disable=not sys.stderr.isatty(),
    ) as bar:
        task = bar.add_task("", total=1)
        yield lambda label, fraction: bar.update(task, description=plain(label), completed=fraction)


def confirm(question: str, yes: bool) -> None:
    """Ask before a deletion, if someone is there to answer."""
    if not yes and sys.stdin.isatty():
        typer.confirm(plain(question), abort=True, err=True)
