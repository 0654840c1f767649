"""`eigengate people import`: a spreadsheet of people into a gallery."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from eigengate.cli import options, output
from eigengate.cli.parsing.dates import AmbiguousDateError, Calendar, DateOrder, TimeZone
from eigengate.cli.parsing.tables import Problem, Row, Table, scan_table
from eigengate.cli.session import Exit, connect

_HEADINGS = {
    "person_id": ("person", "id"),
    "display_name": ("name", "fullname"),
    "card": ("cardnumber", "cardno", "cardid", "badge", "badgenumber"),
    "groups": ("group",),
    "valid_from": (),
    "valid_until": ("validto",),
    "consent_reference": ("consentref",),
    "consent_until": (),
}
_COLUMNS = {
    heading: column
    for column, others in _HEADINGS.items()
    for heading in (column.replace("_", ""), *others)
}
# An exponent, empty decimals, or grouped thousands. 12E45 is a card in hexadecimal.
_MANGLED = re.compile(
    r"\d+[.,]\d+[eE][+-]?\d+|\d+[eE][+-]\d+|\d+[.,]00?"
    r"|[1-9]\d{0,2}([.,'\u2019\u00a0\u202f]\d{3})+([.,]00?)?"
)
# The two ways in which people keep a spreadsheet from dropping leading zeros.
_KEPT_AS_TEXT = re.compile(r"""="(.*)"|'(\d.*)""")


@options.grouped
def import_people(
    gallery: options.GalleryName,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A CSV file.", readable=False)],
    *,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what it would do.")] = False,
    time_zone: TimeZone = None,
    date_order: Annotated[DateOrder | None, typer.Option(help="For 01/02/2027.")] = None,
    ignore_column: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Leave it out; repeatable.")
    ] = None,
    link: options.Link,
) -> None:
    """Create or update people from a CSV file: all of them, or none if any line is wrong."""
    ignored = {_column(name) for name in ignore_column or ()} - {"person_id"}
    with connect(link) as client:
        calendar = Calendar.of(time_zone, date_order)
        table = scan_table(file, ["person_id"], _column)
        problems = [*table.problems, *_unknown_columns(table, ignored)]
        columns = [name for name in table.columns if name in _HEADINGS and name not in ignored]
        people = [_person(row, columns, calendar, problems) for row in table.rows]
        if not people and not problems:
            problems.append(Problem(table.line, "there is nobody under the header"))
        # The server is asked despite problems, so that one run names its objections too.
        done = client.gallery(gallery).import_people(people, dry_run=dry_run or bool(problems))
    problems += [Problem(table.rows[one.index].line, one.message) for one in done.problems]
    problems.sort()
    for problem in problems:
        output.say(f"{file}, line {problem.line}: {problem.message}", err=True)
    created, updated = (0, 0) if problems else (done.created, done.updated)
    if problems:
        summary = f"Nothing was imported: {output.count(len(problems), 'problem')}."
    elif dry_run:
        summary = f"Would create {created} and update {updated} in {gallery}."
    else:
        summary = f"Created {created} and updated {updated} in {gallery}."
    result = {"created": created, "updated": updated, "dry_run": dry_run, "problems": problems}
    output.report(link.json, result, summary)
    if problems:
        raise typer.Exit(Exit.BAD_INPUT)


def _column(heading: str) -> str:
    return _COLUMNS.get(re.sub(r"[^\S\t]|[_.:*#-]", "", heading.casefold()), heading.casefold())


def _unknown_columns(table: Table, ignored: set[str]) -> Iterator[Problem]:
    for name in table.columns:
        padding = name.startswith("#") and not any(row.cells[name] for row in table.rows)
        if name not in _HEADINGS and name not in ignored and not padding:
            yield Problem(
                table.line,
                f"unknown column {name!r}; name it one of {', '.join(_HEADINGS)}, "
                f"or add --ignore-column {name!r}",
            )


def _person(
    row: Row, columns: list[str], calendar: Calendar, problems: list[Problem]
) -> dict[str, Any]:
    """Return the cells that can be read, and add to `problems` for the others."""
    person: dict[str, Any] = {"person_id": row.cells["person_id"]}
    for name in columns:
        try:
            person[name] = _value(name, row.cells[name], calendar)
        except AmbiguousDateError as error:
            problems.append(Problem(row.line, f"{name} {error}, or add --date-order dmy or mdy"))
        except ValueError as error:
            problems.append(Problem(row.line, f"{name} {error}"))
    return person


def _value(column: str, text: str, calendar: Calendar) -> object:
    if "\n" in text or "\r" in text:
        raise ValueError("holds a line break; remove it, or check the line's quotes")
    if column not in ("person_id", "card"):
        # A no-break space in a group looks right, and matches no door's.
        text = " ".join(text.split())
    if column.endswith(("_from", "_until")):
        return calendar.read(column, text)
    if column == "groups":
        return [name for part in re.split(r"[,;|]", text) if (name := part.strip())]
    if column in ("person_id", "card"):
        if kept := _KEPT_AS_TEXT.fullmatch(text):
            return kept[1] or kept[2]
        if _MANGLED.fullmatch(text):
            raise ValueError(
                f"{text!r} was rewritten as a number by a spreadsheet; "
                "format the column as text, and enter it again"
            )
    return text or None
