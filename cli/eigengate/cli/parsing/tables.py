"""Tables in files, and what to type when one cannot be read."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from eigengate.cli.session import bad_input, file_errors
from eigengate.roster.errors import Setting, TableError
from eigengate.roster.tables import MAX_BYTES, NoHeaderError, Row, scan_table

_ADVICE = {
    Setting.COLUMN: "choose with --column FIELD=HEADING",
    Setting.SHEET: "choose one with --sheet",
    Setting.ENCODING: "--encoding takes others, such as cp1252 or utf-16 for Excel on Windows",
    Setting.DATE_ORDER: "or add --date-order dmy or mdy",
}


def advised(message: str, setting: Setting | None) -> str:
    return f"{message}; {_ADVICE[setting]}" if setting else message


@contextmanager
def table_errors() -> Iterator[None]:
    """Inside `failures`, report a table that cannot be read as bad input."""
    try:
        yield
    except TableError as error:
        raise bad_input(advised(str(error), error.setting)) from error


def table_bytes(file: Path) -> bytes:
    """Return the file, or enough of it to show that it is too large."""
    with file_errors(f"cannot read {file}"), file.open("rb") as stream:
        return stream.read(MAX_BYTES + 1)


def read_table(file: Path, required: Sequence[str]) -> list[Row]:
    """Return the rows under the first line that names the `required` columns, or raise."""
    try:
        table = scan_table(
            str(file),
            table_bytes(file),
            lambda header: required if {*required} <= {*header} else (),
        )
    except NoHeaderError as error:
        columns = f"the columns {', '.join(required)}, separated by commas, semicolons or tabs"
        raise bad_input(f"{error} with {columns}") from error
    except TableError as error:
        raise bad_input(str(error)) from error
    if table.problems:
        raise line_error(file, table.problems[0].line, table.problems[0].message)
    return table.rows


def line_error(file: Path, line: int, message: str) -> Exception:
    return bad_input(f"{file}, line {line}: {message}")
