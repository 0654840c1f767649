"""What a workbook's author saw where that differs from its values, which calamine reads."""

import io
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from xml.etree import ElementTree

UNCOMPUTED = "#UNCOMPUTED"
"""Stands for a formula that was saved with no value."""

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
_PARAGRAPH = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}p"
# A number format of digits and literal text, such as 0000 or "E-"000.
_TOKEN = re.compile(r'"([^"]*)"|\\(.)|([- ])|([0#])|\[[^]]*]|[_*].')

Place = tuple[int, int]


@dataclass
class Looks:
    """Of one sheet. Rows and columns count from 0.

    hidden: rows that a filter or their author hides.
    formats, shown: a number's format, or else its text.
    formulas: the cells that hold one.
    merges: the first row, last row and column of cells that are merged down a column.
    """

    hidden: set[int] = field(default_factory=set)
    formats: dict[Place, str] = field(default_factory=dict)
    shown: dict[Place, str] = field(default_factory=dict)
    formulas: set[Place] = field(default_factory=set)
    merges: list[tuple[int, int, int]] = field(default_factory=list)

    def number(self, place: Place, value: float) -> str:
        # Excel keeps 15 digits. A longer number is written with an exponent, to be refused.
        plain = f"{value:.15G}"
        if not plain.isdecimal():
            return plain
        if (shown := self.shown.get(place)) and not re.search(r"\d[.,]\d", shown):
            return shown
        return _formatted(plain, self.formats.get(place, "").partition(";")[0])


def _formatted(digits: str, pattern: str) -> str:
    tokens = _TOKEN.findall(pattern)
    places = sum(bool(digit) for *_, digit in tokens)
    if not places or _TOKEN.sub("", pattern):
        return digits
    parts = []
    for *literals, digit in reversed(tokens):
        places -= bool(digit)
        if digit:  # The first place takes all the digits that are left.
            digits, taken = (digits[:-1], digits[-1:]) if places else ("", digits)
            parts.append(taken or digit.strip("#"))
        parts += literals
    return "".join(reversed(parts)).strip()


def of_workbook(data: bytes, rows: int) -> defaultdict[str, Looks]:
    """By sheet, for at least its first `rows` rows."""
    if not data.startswith(b"PK"):
        return defaultdict(Looks, _of_xls(data))
    archive = zipfile.ZipFile(io.BytesIO(data))
    is_ods = "content.xml" in archive.namelist()
    return defaultdict(
        Looks, _of_ods(archive.read("content.xml"), rows) if is_ods else _of_xlsx(data)
    )


def _of_xlsx(data: bytes) -> Iterator[tuple[str, Looks]]:
    import openpyxl

    for sheet in openpyxl.load_workbook(io.BytesIO(data), keep_links=False).worksheets:
        looks = Looks({line - 1 for line, row in sheet.row_dimensions.items() if row.hidden})
        # Walking the rows would create every cell between these.
        for (row, column), cell in sheet._cells.items():
            if cell.data_type == "f":
                looks.formulas.add((row - 1, column - 1))
            if cell.data_type in ("f", "n"):
                looks.formats[row - 1, column - 1] = cell.number_format
        merged = sheet.merged_cells.ranges
        looks.merges = [(x.min_row - 1, x.max_row - 1, x.min_col - 1) for x in merged]
        yield sheet.title, looks


def _of_xls(data: bytes) -> Iterator[tuple[str, Looks]]:
    import xlrd

    book = xlrd.open_workbook(file_contents=data, formatting_info=True, logfile=io.StringIO())
    formats = [book.format_map[style.format_key].format_str for style in book.xf_list]
    for sheet in book.sheets():
        looks = Looks({row for row, info in sheet.rowinfo_map.items() if info.hidden})
        for row in range(sheet.nrows):
            for column, cell in enumerate(sheet.row(row)):
                if cell.ctype == xlrd.XL_CELL_NUMBER:
                    looks.formats[row, column] = formats[sheet.cell_xf_index(row, column)] or ""
        looks.merges = [(top, below - 1, left) for top, below, left, _ in sheet.merged_cells]
        yield sheet.name, looks


def _of_ods(content: bytes, rows: int) -> Iterator[tuple[str, Looks]]:
    for table in ElementTree.fromstring(content).iter(f"{_TABLE}table"):
        looks, top = Looks(), 0
        for row in table.iter(f"{_TABLE}table-row"):
            end = top + int(row.get(f"{_TABLE}number-rows-repeated", 1))
            for at in range(top, min(end, rows)):
                if row.get(f"{_TABLE}visibility", "visible") != "visible":
                    looks.hidden.add(at)
                _ods_row(looks, row, at)
            top = end
        yield table.get(f"{_TABLE}name", ""), looks


def _ods_row(looks: Looks, row: ElementTree.Element, at: int) -> None:
    left = 0
    for cell in row:
        end = left + int(cell.get(f"{_TABLE}number-columns-repeated", 1))
        places, paragraph = ((at, x) for x in range(left, end)), cell.find(_PARAGRAPH)
        if cell.get(f"{_OFFICE}value-type") == "float" and paragraph is not None:
            looks.shown.update(dict.fromkeys(places, "".join(paragraph.itertext()).strip()))
        elif cell.get(f"{_TABLE}formula") and paragraph is None:
            looks.formulas.update(places)
        if (spanned := int(cell.get(f"{_TABLE}number-rows-spanned", 1))) > 1:
            looks.merges.append((at, at + spanned - 1, left))
        left = end
