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
from datetime import date
from importlib.util import find_spec
from typing import TYPE_CHECKING

from eigengate.roster.errors import Setting, TableError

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

Records = list[tuple[int, list[str]]]


def sheets(file: str, data: bytes, only: str | None) -> dict[str, Records]:
    """Return the numbered rows that are not blank, of the sheet `only` or of each visible one."""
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
    return {name: [(line, row) for line, row in rows] for name, rows in reply["sheets"].items()}


def _read(data: bytes, only: str | None) -> dict[str, object]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        if data.startswith(SIGNATURES[0]):
            parts = zipfile.ZipFile(io.BytesIO(data)).infolist()
            if sum(part.file_size for part in parts) > _MAX_UNPACKED:
                return {"error": _TOO_LARGE}
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        shown = [x.name for x in book.sheets_metadata if x.visible == SheetVisibleEnum.Visible]
        names = [x for x in book.sheet_names if x == only] if only else shown
        read = {x: book.get_sheet_by_name(x, load_merged_cells=True) for x in names}
        if sum((x.end[0] + 1) * (x.end[1] + 1) for x in read.values() if x.end) > MAX_CELLS:
            return {"error": _TOO_LARGE}
        return {"names": book.sheet_names, "sheets": {x: _records(read[x]) for x in read}}
    except (CalamineError, zipfile.BadZipFile) as error:
        return {"error": f"{error}; save it as .xlsx with no password"}


def _records(sheet: "CalamineSheet") -> Records:
    cells = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    rows = [[_text(cell) for cell in row] for row in cells]
    filled = [(line, row) for line, row in enumerate(rows, 1) if any(row)]
    # A cell merged down a column stores its value once, and means it for each row.
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
        for row in rows[top + 1 : bottom + 1]:
            if left < len(row):
                row[left] = rows[top][left]
    return filled


def _text(cell: object) -> str:
    if isinstance(cell, float):
        # Excel keeps 15 digits. A longer number is written with an exponent, to be refused.
        return f"{cell:.15G}"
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
