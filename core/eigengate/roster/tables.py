"""Tables in CSV files and workbooks, as spreadsheets save them."""

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice

from eigengate.roster import workbooks
from eigengate.roster.errors import Setting, TableError

MAX_BYTES = 16 << 20
_MAX_COLUMNS = 16_384
# How many rows that are not blank are searched for the header.
_TOP = 100
_MAX_BLANK = 50_000
_MARKUP = re.compile(r"\s*(<[!?a-z]|MIME-Version:)", re.IGNORECASE)

# Put after the last line, where only a quote left open takes it into a cell.
_END = "\uffff"

Record = tuple[int, list[str]]


@dataclass(frozen=True)
class Row:
    """Trimmed cells by column name, and where they stand."""

    line: int
    cells: dict[str, str]


@dataclass(frozen=True, order=True)
class Problem:
    """What is wrong on a line, and the setting that may put it right."""

    line: int
    message: str
    setting: Setting | None = field(default=None, compare=False)


@dataclass(frozen=True)
class Table:
    """A header with its line, the rows that fit it, and why the others do not.

    is_open: no line end follows the last row, so its last cell may have been cut off.
    """

    line: int
    columns: list[str]
    rows: list[Row]
    problems: list[Problem]
    is_open: bool


class NoHeaderError(TableError):
    """No line has the required columns. The `choices` are the cells of the likeliest header."""


def scan_table(
    file: str,
    data: bytes,
    required: Callable[[list[str]], Sequence[str]],
    *,
    encoding: str | None = None,
    sheet: str | None = None,
    max_rows: int = workbooks.MAX_CELLS,
) -> Table:
    """Read what is under the first line in which `required` finds columns that must be filled.

    `file` names the data in messages. A column is named by its heading in lower case, or with none
    by its position, as "#3".
    """
    if len(data) > MAX_BYTES:
        raise TableError(f"{file} is over the limit of {MAX_BYTES >> 20} MiB")
    is_workbook, is_open = data.startswith(workbooks.SIGNATURES), False
    if is_workbook:
        sheets = workbooks.sheets(file, data, sheet)
        readings = {name: iter(one.records) for name, one in sheets.items()}
    else:
        text = _text(file, data, encoding)
        is_open, text = not text.endswith("\n"), f"{text}\n{_END}"
        readings = {mark: _records(file, text, mark) for mark in ",;\t"}
    tables: dict[str, Table] = {}
    widest: list[str] = []
    for name, records in readings.items():
        for line, cells in islice(records, _TOP):
            if len(cells) > _MAX_COLUMNS:
                raise _error(file, line, f"over {_MAX_COLUMNS:,} columns")
            header = [cell.casefold() or f"#{at}" for at, cell in enumerate(cells, 1)]
            if names := required(header):
                # Exports that were joined or paged repeat their header.
                others = (record for record in records if record[1] not in (cells, [_END]))
                body = _at_most(file, others, min(max_rows, workbooks.MAX_CELLS // len(header)))
                unseen = _hidden(sheets[name], line) if is_workbook else []
                unseen += _cut(cells, body) if is_open else []
                rows, problems = _rows(file, line, header, body, names, unseen)
                tables[name] = Table(line, header, rows, problems, is_open)
                break
            if cells != [_END] and sum(map(bool, cells)) > sum(map(bool, widest)):
                widest = [
                    heading if cell else "" for heading, cell in zip(header, cells, strict=True)
                ]
        if tables and not is_workbook:
            break
    if not tables:
        raise NoHeaderError(f"{file} has no header", Setting.COLUMN, list(filter(None, widest)))
    if len(tables) > 1:
        raise TableError(f"{file} has the sheets {', '.join(tables)}", Setting.SHEET, list(tables))
    return tables.popitem()[1]


def _text(file: str, data: bytes, encoding: str | None) -> str:
    """Without the blank lines at its end, of which a spreadsheet may save a million."""
    if _MARKUP.match(data[:200].decode("ascii", "ignore").replace("\0", "")):
        message = f"{file} is a web page (HTML or XML), whatever its name says"
        raise TableError(f"{message}; open it in a spreadsheet, and save it as .xlsx")
    text = _decoded(file, data, encoding)
    if end := re.compile(r"[\r\n]").search(text, len(text.rstrip(' \t\r\n,;"'))):
        return f"{text[: end.start()]}\n"
    return text


def _cut(header: list[str], body: list[Record]) -> list[Problem]:
    """The cells that the last row lacks would clear details."""
    if body and any(header[len(body[-1][1]) :]):
        advice = "fetch the whole file, or add the row's separators"
        return [Problem(body[-1][0], f"the file seems to be cut off in this row; {advice}")]
    return []


def _hidden(sheet: workbooks.Sheet, header_line: int) -> list[Problem]:
    """Whether such a row is meant to count, or its person to leave, cannot be told."""
    message = "this row is hidden; clear the filter or unhide it, or else delete it"
    return [Problem(line, message) for line in sheet.hidden if line > header_line]


def _decoded(file: str, data: bytes, encoding: str | None) -> str:
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encoding = "UTF-16"
    try:
        return data.decode(encoding or "UTF-8").removeprefix("\ufeff")
    except LookupError as error:
        raise TableError(f"the encoding {encoding!r} is unknown", Setting.ENCODING) from error
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        message = f'not {encoding or "UTF-8"} text; save the file as "CSV UTF-8"'
        raise _error(file, line, message, Setting.ENCODING if encoding else None) from error


def _at_most(file: str, records: Iterator[Record], most: int) -> list[Record]:
    if len(some := list(islice(records, most + 1))) > most:
        raise TableError(f"{file} has over {most:,} rows; split it")
    return some


def _records(file: str, text: str, delimiter: str) -> Iterator[Record]:
    """Yield each row that is not blank, with the line where it starts."""
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    line, blank = 1, 0
    try:
        for record in reader:
            if "".join(record).strip():
                yield line, [cell.strip() for cell in record]
            elif (blank := blank + 1) > _MAX_BLANK:
                raise TableError(f"{file} has over {_MAX_BLANK:,} blank lines among its rows")
            line = reader.line_num + 1
    except csv.Error as error:
        raise _error(file, line, str(error)) from error


def _rows(
    file: str,
    header_line: int,
    header: list[str],
    records: list[Record],
    required: Sequence[str],
    unseen: list[Problem],
) -> tuple[list[Row], list[Problem]]:
    if twice := [name for name, times in Counter(header).items() if times > 1]:
        raise _error(file, header_line, f"two columns are named {twice[0]}")
    rows, problems, unread = [], [], {problem.line: problem for problem in unseen}
    for line, cells in records:
        named = dict(zip(header, cells + [""] * len(header), strict=False))
        if cells[-1].endswith(_END):
            problems.append(Problem(line, "a quote is never closed"))
        elif line in unread:
            problems.append(unread[line])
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
            rows.append(Row(line, named))
    return rows, problems


def _error(file: str, line: int, message: str, setting: Setting | None = None) -> TableError:
    return TableError(f"{file}, line {line}: {message}", setting)
