"""Tables in CSV files and workbooks, as spreadsheets save them."""

import csv
import io
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from eigengate.cli.parsing import workbooks
from eigengate.cli.session import bad_input, file_errors

MAX_BYTES = 16 << 20

# Put after the last line, where only a quote left open takes it into a cell.
_END = "\uffff"


@dataclass(frozen=True)
class Row:
    """Trimmed cells by column name, and where they stand."""

    file: Path
    line: int
    cells: dict[str, str]

    def error(self, message: str) -> Exception:
        return _error(self.file, self.line, message)


@dataclass(frozen=True, order=True)
class Problem:
    """What is wrong on a line."""

    line: int
    message: str


@dataclass(frozen=True)
class Table:
    """A header with its line, the rows that fit it, and why the others do not."""

    line: int
    columns: list[str]
    rows: list[Row]
    problems: list[Problem]


def read_table(file: Path, required: Sequence[str]) -> list[Row]:
    """Return the rows under the first line that names the `required` columns, or raise."""
    table = scan_table(file, lambda header: required if set(required) <= set(header) else ())
    if table is None:
        raise bad_input(
            f"{file} has no header with the columns {', '.join(required)}, "
            "separated by commas, semicolons or tabs"
        )
    if table.problems:
        raise _error(file, table.problems[0].line, table.problems[0].message)
    return table.rows


def scan_table(
    file: Path,
    required: Callable[[list[str]], Sequence[str]],
    encoding: str | None = None,
    sheet: str | None = None,
) -> Table | None:
    """Read what is under the first line in which `required` finds columns that must be filled.

    A column is named by its heading in lower case, or with none by its position, as "#3".
    A command with no --encoding option gives no `encoding`, and reads UTF-8.
    """
    with file_errors(f"cannot read {file}"), file.open("rb") as stream:
        data = stream.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise bad_input(f"{file} is over the limit of {MAX_BYTES >> 20} MiB")
    if not data.startswith(workbooks.SIGNATURES):
        text = f"{_decoded(file, data, encoding)}\n{_END}"
        tries = (_search(file, _records(file, text, mark), required) for mark in ",;\t")
        return next(filter(None, tries), None)
    tables = {
        name: table
        for name, records in workbooks.sheets(file, data, sheet).items()
        if (table := _search(file, iter(records), required))
    }
    if len(tables) > 1:
        raise bad_input(f"{file} has the sheets {', '.join(tables)}; choose one with --sheet")
    return next(iter(tables.values()), None)


def _decoded(file: Path, data: bytes, encoding: str | None) -> str:
    try:
        return data.decode(encoding or "UTF-8").removeprefix("\ufeff")
    except LookupError as error:
        raise bad_input(f"--encoding: {encoding!r} is unknown; give one such as cp1252") from error
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        message = f'not {encoding or "UTF-8"} text; save the file as "CSV UTF-8"'
        if encoding:
            message += ", or add --encoding, such as cp1252 or utf-16 for Excel on Windows"
        raise _error(file, line, message) from error


def _search(
    file: Path,
    records: Iterator[tuple[int, list[str]]],
    required: Callable[[list[str]], Sequence[str]],
) -> Table | None:
    for line, cells in records:
        header = [cell.casefold() or f"#{at}" for at, cell in enumerate(cells, 1)]
        if names := required(header):
            # Exports that were joined or paged repeat their header.
            body = (record for record in records if record[1] not in (cells, [_END]))
            return _table(file, line, header, body, names)
    return None


def _records(file: Path, text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Yield each row that is not blank, with the line where it starts."""
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    line = 1
    try:
        for record in reader:
            if any(cells := [cell.strip() for cell in record]):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise _error(file, line, str(error)) from error


def _table(
    file: Path,
    header_line: int,
    header: list[str],
    records: Iterator[tuple[int, list[str]]],
    required: Sequence[str],
) -> Table:
    if twice := [name for name, times in Counter(header).items() if times > 1]:
        raise _error(file, header_line, f"two columns are named {twice[0]}")
    rows, problems = [], []
    for line, cells in records:
        named = dict(zip(header, cells + [""] * len(header), strict=False))
        if cells[-1].endswith(_END):
            problems.append(Problem(line, "a quote is never closed"))
        elif any(cells[len(header) :]):
            advice = "quote a cell that holds the separator"
            problems.append(Problem(line, f"more cells than columns; {advice}"))
        elif missing := [name for name in required if not named[name]]:
            problems.append(Problem(line, f"the {missing[0]} is missing"))
        elif named[required[0]].casefold() == required[0]:
            problems.append(Problem(line, "a second header; keep the headings in one row"))
        elif len(cells) == 1 < len(header):
            advice = "remove a note, or add the row's separators"
            problems.append(Problem(line, f"{cells[0]!r} stands alone; {advice}"))
        else:
            rows.append(Row(file, line, named))
    return Table(header_line, header, rows, problems)


def _error(file: Path, line: int, message: str) -> Exception:
    return bad_input(f"{file}, line {line}: {message}")
