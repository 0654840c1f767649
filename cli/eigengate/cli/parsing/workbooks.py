"""A workbook's sheets as rows of text."""

import io
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

from eigengate.cli.session import bad_input

if TYPE_CHECKING:
    from python_calamine import CalamineSheet

# A zip file, and the older container of .xls files and of workbooks with a password.
SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")

Records = list[tuple[int, list[str]]]


def sheets(file: Path, data: bytes, only: str | None) -> dict[str, Records]:
    """Return the numbered rows that are not blank, of the sheet `only` or of each visible one."""
    try:
        from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum
    except ImportError as error:
        raise bad_input("reading a workbook needs the extra eigengate[server]") from error

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        if only and only not in book.sheet_names:
            raise bad_input(f"{file} has no sheet {only!r}, only {', '.join(book.sheet_names)}")
        shown = [x.name for x in book.sheets_metadata if x.visible == SheetVisibleEnum.Visible]
        names = [only] if only else shown
        return {x: _records(book.get_sheet_by_name(x, load_merged_cells=True)) for x in names}
    except CalamineError as error:
        raise bad_input(
            f"cannot read {file} as a workbook ({error}); save it as .xlsx with no password"
        ) from error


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
