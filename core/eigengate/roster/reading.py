"""A table of people, such as HR's export, as rows to import."""

import re
import unicodedata
from dataclasses import dataclass
from typing import Any

from eigengate.roster.columns import Columns
from eigengate.roster.dates import AmbiguousDateError, Calendar
from eigengate.roster.errors import Setting, TableError
from eigengate.roster.looks import UNCOMPUTED
from eigengate.roster.tables import NoHeaderError, Problem, Row, scan_table

# The most that one import takes.
MAX_ROWS = 10_000

# An exponent, empty decimals, or grouped thousands. 12E45 is a card in hexadecimal.
_MANGLED = re.compile(
    r"\d+[.,]\d+[eE][+-]?\d+|\d+[eE][+-]\d+|\d+[.,]00?"
    r"|[1-9]\d{0,2}([.,'\u2019\u00a0\u202f]\d{3})+([.,]00?)?"
)
# The two ways in which people keep a spreadsheet from dropping leading zeros.
_KEPT_AS_TEXT = re.compile(r"""="(.*)"|'(\d.*)""")
_FAILED_FORMULA = re.compile(r"#(N/A|NAME\?|(REF|VALUE|NUM|NULL|DIV/0)!)")
_STAYING = re.compile(
    r"|active|current|employed|yes|y|true|1|probation(ary)?|(full|part).?time|permanent|temporary"
    r"|on (\w+ )?leave|(on |serving )?notice"
)
_LEAVING = re.compile(
    r"terminated|inactive|left|leaver|former|resigned|retired|dismissed|deceased|suspended"
    r"|disabled|no|n|false|0"
)
_TOTAL = re.compile(r"(grand |sub)?totals?(:.*| .*)?", re.IGNORECASE)


@dataclass(frozen=True)
class Roster:
    """People with their lines, the columns of each field, and what was not read."""

    people: list[dict[str, Any]]
    lines: list[int]
    headings: list[str]
    columns: dict[str, list[str]]
    skipped_columns: list[str]
    problems: list[Problem]

    @property
    def ids(self) -> list[str]:
        """The people's ids, as the server stores them."""
        return [unicodedata.normalize("NFC", one["person_id"]) for one in self.people]


def read_roster(
    file: str, data: bytes, columns: Columns, calendar: Calendar, encoding: str, sheet: str | None
) -> Roster:
    """Read the cells that can be read, and name the others as problems."""
    try:
        table = scan_table(
            file,
            data,
            lambda header: columns.ids(header)[:1],
            encoding=encoding,
            sheet=sheet,
            max_rows=MAX_ROWS,
        )
    except NoHeaderError as error:
        wanted = columns.chosen.get("person_id", ["person_id"])[0]
        message = f"{error} with the column {wanted}, between commas, semicolons or tabs"
        raise TableError(message, Setting.COLUMN, error.choices) from error
    fields = columns.fields(table.columns)
    problems = list(table.problems)
    if not table.rows and not problems:
        problems.append(Problem(table.line, "there is nobody under the header"))
    ids = fields["person_id"][0]
    problems += _footers(table.rows, ids)
    people: list[dict[str, Any]] = [{"person_id": row.cells[ids]} for row in table.rows]
    for field, names in fields.items():
        between = "|" if field == "groups" else " "
        texts = [between.join(filter(None, map(row.cells.get, names))) for row in table.rows]
        dates = calendar.for_column(texts)
        for person, row, text in zip(people, table.rows, texts, strict=True):
            try:
                person["has_left" if field == "status" else field] = _value(field, text, dates)
            except AmbiguousDateError as error:
                problems.append(Problem(row.line, f"{field} {error}", Setting.DATE_ORDER))
            except ValueError as error:
                problems.append(Problem(row.line, f"{field} {error}"))
        # The file may have been cut off just before a date, whose absence would widen access.
        is_last = table.is_open and names == [x for x in table.columns if x[0] != "#"][-1:]
        if is_last and field.endswith(("_from", "_until")) and texts[-1:] == [""]:
            del people[-1][field]
    skipped = [
        name
        for name in table.columns
        if not any(name in names for names in fields.values())
        and not columns.is_ignored(name)
        and (not name.startswith("#") or any(row.cells[name] for row in table.rows))
    ]
    lines = [row.line for row in table.rows]
    return Roster(people, lines, table.columns, fields, skipped, problems)


def _footers(rows: list[Row], ids: str) -> list[Problem]:
    """Find a total or a sentence under the people, which would else become one of them."""
    problems = []
    for at in range(len(rows) - 1, 0, -1):
        text, alone = rows[at].cells[ids], sum(map(bool, rows[at].cells.values())) == 1
        sentence = alone and " " in text and " " not in rows[0].cells[ids]
        if not (_TOTAL.fullmatch(text) or (sentence and len(rows[0].cells) > 1)):
            break
        problems.append(Problem(rows[at].line, f"{text!r} seems to be a note; remove its row"))
    return problems


def _value(column: str, text: str, calendar: Calendar) -> object:
    if "\n" in text or "\r" in text:
        raise ValueError("holds a line break; remove it, or check the line's quotes")
    if _FAILED_FORMULA.search(text):
        raise ValueError(f"{text!r} is a formula's error; correct it in the spreadsheet")
    if UNCOMPUTED in text:
        raise ValueError("is a formula with no stored value; open the file and save it again")
    if column not in ("person_id", "card"):
        # A no-break space in a group looks right, and matches no door's.
        text = " ".join(text.split())
    if column.endswith(("_from", "_until")):
        return calendar.read(column, text)
    if column == "status":
        return _has_left(text)
    if column == "groups":
        return [name for part in re.split(r"[,;|]", text) if (name := part.strip())]
    if column in ("person_id", "card"):
        if kept := _KEPT_AS_TEXT.fullmatch(text):
            return kept[1] or kept[2] or ""
        if _MANGLED.fullmatch(text):
            raise ValueError(
                f"{text!r} was rewritten as a number by a spreadsheet; "
                "format the column as text, and enter it again"
            )
    return text or None


def _has_left(status: str) -> bool:
    if _STAYING.fullmatch(status.casefold()):
        return False
    if _LEAVING.fullmatch(status.casefold()):
        return True
    raise ValueError(f"{status!r} is unknown; write Active or Terminated, or leave the column out")
