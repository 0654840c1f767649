"""`eigengate people import`: a spreadsheet of people, and their photos, into a gallery."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from eigengate.cli import options, output
from eigengate.cli.commands.enroll import Create, require_gallery, send_pictures
from eigengate.cli.commands.import_report import (
    Outcome,
    Problem,
    report,
    say_columns,
    say_list,
    warn_of_returners,
)
from eigengate.cli.parsing.dates import Calendar, TimeZone
from eigengate.cli.parsing.folders import HIDDEN, Findings
from eigengate.cli.parsing.photos import match_photos
from eigengate.cli.parsing.tables import advised, table_bytes, table_errors
from eigengate.cli.session import Exit, bad_input, connect
from eigengate.roster.columns import Columns
from eigengate.roster.dates import DateOrder
from eigengate.roster.reading import Roster, read_roster

if TYPE_CHECKING:
    from eigengate.client import Gallery, Import, Person


@dataclass(frozen=True)
class _Format(options.Explicit):
    column: Annotated[
        list[str] | None, Option(metavar="FIELD=HEADING", help="Where a field is; repeatable.")
    ] = None
    ignore_column: Annotated[
        list[str] | None, Option(metavar="NAME", help="Leave it out; repeatable.")
    ] = None
    encoding: Annotated[str, Option(metavar="NAME", help="Of a CSV, such as cp1252.")] = "UTF-8"
    sheet: Annotated[str | None, Option(metavar="NAME", help="Of a workbook.")] = None
    date_order: Annotated[DateOrder | None, Option(help="For 01/02/2027.")] = None
    time_zone: TimeZone = None

    def read(self, file: Path) -> Roster:
        chosen = []
        for pair in self.column or ():
            name, _, heading = pair.partition("=")
            if not heading.strip():
                raise bad_input(f"--column {pair!r}: write FIELD=HEADING")
            chosen.append((name, [heading]))
        calendar = Calendar.of(self.time_zone, self.date_order)
        with table_errors():
            columns = Columns.of(chosen, self.ignore_column or ())
            data = table_bytes(file)
            return read_roster(str(file), data, columns, calendar, self.encoding, self.sheet)


def _problems(roster: Roster) -> list[Problem]:
    return [Problem(one.line, advised(one.message, one.setting)) for one in roster.problems]


@options.grouped
def import_people(
    gallery: options.GalleryName,
    file: Annotated[Path, Argument(metavar="FILE", help="A CSV file or workbook.", readable=False)],
    *,
    photos: Annotated[
        Path | None, Option(metavar="DIR", readable=False, help="Pictures named by people's ids.")
    ] = None,
    expire_missing: Annotated[
        bool, Option("--expire-missing", help="End the access of those no longer listed.")
    ] = False,
    confirm_leavers: Annotated[
        int, Option(metavar="N", min=0, help="Their number, if it is implausibly high.")
    ] = 0,
    restore: Annotated[
        bool, Option("--restore", help="Also import ids that were erased, merged or renamed.")
    ] = False,
    yes: options.Yes = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Only say what it would do.")] = False,
    form: _Format,
    create: Create = False,
    settings: options.Settings,
    link: options.Link,
) -> None:
    """Create or update people from a table: all of them, or none if any line is wrong."""
    with connect(link) as client:
        roster = form.read(file)
        say_columns(roster)
        done = Outcome(dry_run, roster.columns, roster.skipped_columns, _problems(roster))
        handle = client.gallery(gallery)
        known = _people(handle, create)
        listed = set(roster.ids)
        others = [one.person_id for one in known or () if one.person_id not in listed]
        found, strays = match_photos(photos, roster.ids, others) if photos else (Findings(), [])
        if known is None and (dry_run or done.problems):
            done.created = 0 if done.problems else len(roster.people)
        else:
            if known is None:
                require_gallery(handle, partial(client.create_gallery, gallery, **vars(settings)))
            send = partial(
                handle.import_people, roster.people, expire_missing=expire_missing, restore=restore
            )
            asks = expire_missing and not (yes or dry_run or confirm_leavers)
            # The server is asked despite problems, so that one run names its objections too.
            only_plan = dry_run or asks or bool(done.problems)
            reply = send(dry_run=only_plan, confirm_leavers=confirm_leavers)
            if asks and not (done.problems or reply.problems):
                reply = send(confirm_leavers=_confirmed(reply.expired, len(known or ())))
            _take(reply, roster, done)
        if not done.problems:
            done.missing = others
            warn_of_returners(roster, known or ())
        if photos and not done.problems:
            withdrawn = [one.person_id for one in known or () if one.consent_withdrawn]
            done.rows_without_photos = [one for one in roster.ids if one not in found.people]
            done.photos_without_rows = strays
            for person in (*withdrawn, *done.left_out):
                if found.people.pop(person, None) and person in withdrawn:
                    output.say(
                        f"note: {person} has withdrawn consent, and is not enrolled", err=True
                    )
            done.photos = {one: list(map(str, files)) for one, files in found.people.items()}
            if found.people and not dry_run:
                done.accepted = list(send_pictures(handle, found, None, False))
            done.skipped = [one for one in found.skipped if one.reason not in (HIDDEN, "empty")]
    report(done, gallery, file, link.json)
    if done.problems or done.skipped:
        raise typer.Exit(Exit.BAD_INPUT if done.problems else Exit.NEGATIVE)


def _people(gallery: "Gallery", create: bool) -> list["Person"] | None:
    """Return the gallery's people, or None if it has yet to be created."""
    from eigengate.client import NotFoundError

    try:
        require_gallery(gallery, None)
    except NotFoundError:
        if create:
            return None
        raise
    return list(gallery.people())


def _confirmed(leavers: Sequence[str], total: int) -> int:
    """Ask before ending their access. Half an export must not lock out half an office unseen."""
    say_list("Leaving", leavers, err=True)
    share = f"{len(leavers)} of {output.count(total, 'person', 'people')}"
    if not sys.stdin.isatty():
        raise bad_input(
            f"--expire-missing would end the access of {share}, and there is no terminal "
            "to ask on; add --yes. Nothing was imported"
        )
    if leavers:
        output.confirm(f"End the access of {share}?", yes=False)
    return len(leavers)


def _take(reply: "Import", roster: Roster, done: Outcome) -> None:
    done.problems += [Problem(roster.lines[one.index], one.message) for one in reply.problems]
    if not done.problems:
        done.notes = [Problem(roster.lines[one.index], one.message) for one in reply.notes]
        done.created, done.updated, done.gains = reply.created, reply.updated, reply.gains
        done.left_out, done.expired = reply.left_out, reply.expired
