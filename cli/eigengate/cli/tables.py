"""Reads a CSV file as spreadsheets save it."""

import csv
import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from eigengate.cli.session import bad_input, file_errors

MAX_BYTES = 16 << 20


@dataclass(frozen=True)
class Row:
    """Trimmed cells by lower-case column name, and where they stand."""

    file: Path
    line: int
    cells: dict[str, str]

    def error(self, message: str) -> Exception:
        return _error(self.file, self.line, message)


def read_table(file: Path, required: Sequence[str]) -> list[Row]:
    """Return the rows under the first line that names the `required` columns, each one filled."""
    text = _read_text(file)
    for delimiter in ",;\t":
        records = _records(file, text, delimiter)
        for line, cells in records:
            header = [cell.casefold() for cell in cells]
            if set(required) <= set(header):
                if twice := [name for name in header if name and header.count(name) > 1]:
                    raise _error(file, line, f"two columns are named {twice[0]}")
                return [_row(file, *record, header, required) for record in records]
    raise bad_input(
        f"{file} has no header with the columns {', '.join(required)}, "
        "separated by commas, semicolons or tabs"
    )


def _read_text(file: Path) -> str:
    with file_errors(f"cannot read {file}"), file.open("rb") as stream:
        data = stream.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise bad_input(f"{file} is over the limit of {MAX_BYTES >> 20} MiB")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise _error(file, line, 'not UTF-8 text; save the file as "CSV UTF-8"') from error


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


def _row(
    file: Path, line: int, cells: list[str], header: list[str], required: Sequence[str]
) -> Row:
    if any(cells[len(header) :]):
        raise _error(file, line, "more cells than columns; quote a cell that holds the separator")
    named = dict(zip(header, cells + [""] * len(header), strict=False))
    for name in required:
        if not named[name]:
            raise _error(file, line, f"the {name} is missing")
    return Row(file, line, named)


def _error(file: Path, line: int, message: str) -> Exception:
    return bad_input(f"{file}, line {line}: {message}")
