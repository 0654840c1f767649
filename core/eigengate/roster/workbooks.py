"""A workbook's sheets as rows of text.

A small file can unpack to any size, and two cells far apart make the library allocate all that lies
between them. So a child process reads it, within limits of memory and time.
"""

import io
import json
import subprocess
import sys
import zipfile
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from importlib.util import find_spec
from typing import TYPE_CHECKING

from eigengate.roster import looks
from eigengate.roster.errors import Setting, TableError
from eigengate.roster.looks import Looks

if TYPE_CHECKING:
    from python_calamine import CalamineSheet

# A zip file, and the older container of .xls files and of workbooks with a password.
SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
MAX_CELLS = 5_000_000
_MAX_UNPACKED = 128 << 20
_MAX_TEXT = 64 << 20
_MAX_MEMORY = 1 << 30
_MAX_SECONDS = 60
_TOO_LARGE = "it unpacks to too much; save only the sheet of people, or save it as CSV"


@dataclass(frozen=True)
class Sheet:
    """The rows that are not blank with their numbers, and the numbers of those that are hidden."""

    records: list[tuple[int, list[str]]]
    hidden: list[int]


def sheets(file: str, data: bytes, only: str | None) -> dict[str, Sheet]:
    """Return the sheet `only`, or each visible one."""
    if not find_spec("python_calamine"):
        raise TableError("reading a workbook needs the extra eigengate[server]")
    try:
        child = subprocess.run(
            [sys.executable, "-P", "-m", __name__],
            input=json.dumps(only).encode() + b"\n" + data,
            capture_output=True,
            timeout=_MAX_SECONDS,
            check=True,
        )
    except subprocess.SubprocessError as error:
        raise TableError(f"cannot read {file} as a workbook: {_TOO_LARGE}") from error
    reply = json.loads(child.stdout)
    if "error" in reply:
        raise TableError(f"cannot read {file} as a workbook: {reply['error']}")
    if only and only not in reply["names"]:
        message = f"{file} has no sheet {only!r}, only {', '.join(reply['names'])}"
        raise TableError(message, Setting.SHEET, reply["names"])
    return {name: Sheet(**sheet) for name, sheet in reply["sheets"].items()}


def _read(data: bytes, only: str | None) -> dict[str, object]:
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    try:
        if data.startswith(SIGNATURES[0]):
            parts = zipfile.ZipFile(io.BytesIO(data)).infolist()
            if sum(part.file_size for part in parts) > _MAX_UNPACKED:
                return {"error": _TOO_LARGE}
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        shown = [x.name for x in book.sheets_metadata if x.visible == SheetVisibleEnum.Visible]
        names = [x for x in book.sheet_names if x == only] if only else shown
        read = {x: book.get_sheet_by_name(x, load_merged_cells=False) for x in names}
        if sum((x.end[0] + 1) * (x.end[1] + 1) for x in read.values() if x.end) > MAX_CELLS:
            return {"error": _TOO_LARGE}
        seen = looks.of_workbook(
            data, max((x.end[0] + 1 for x in read.values() if x.end), default=0)
        )
        return {"names": book.sheet_names, "sheets": {x: _sheet(read[x], seen[x]) for x in read}}
    except MemoryError:
        return {"error": _TOO_LARGE}
    except Exception as error:  # A damaged file makes these libraries raise anything.
        return {"error": f"{error}; save it as .xlsx with no password"}


def _sheet(sheet: "CalamineSheet", seen: Looks) -> dict[str, object]:
    cells = sheet.to_python(skip_empty_area=False, preserve_errors=True, empty_as_none=True)
    rows = [
        [_text(cell, (top, left), seen) for left, cell in enumerate(row)]
        for top, row in enumerate(cells)
    ]
    filled = [(line, row) for line, row in enumerate(rows, 1) if any(row)]
    # A cell merged down a column stores its value once, and means it for each row.
    for top, bottom, left in seen.merges:
        for row in rows[top + 1 : bottom + 1]:
            if left < len(row):
                row[left] = rows[top][left]
    return vars(Sheet(filled, [line for line, _ in filled if line - 1 in seen.hidden]))


def _text(cell: object, place: looks.Place, seen: Looks) -> str:
    if cell is None:
        return looks.UNCOMPUTED if place in seen.formulas else ""
    if isinstance(cell, float | int) and not isinstance(cell, bool):
        return seen.number(place, cell)
    if isinstance(cell, date):
        return cell.isoformat()
    # An error, such as #N/A, has its text as its value.
    return str(getattr(cell, "value", cell)).strip()


def _main() -> None:
    # Windows has no such limits, and macOS may refuse this one.
    with suppress(ImportError, ValueError, OSError):
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_AS, (_MAX_MEMORY, _MAX_MEMORY))
    only = json.loads(sys.stdin.buffer.readline())
    reply = json.dumps(_read(sys.stdin.buffer.read(), only))
    print(reply if len(reply) <= _MAX_TEXT else json.dumps({"error": _TOO_LARGE}))


if __name__ == "__main__":
    _main()
