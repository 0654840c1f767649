"""`eigengate people import`: a spreadsheet of people, and their photos, into a gallery."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from eigengate.cli import options, output
from eigengate.cli.commands.enroll import Create, Enrolled, require_gallery, send_pictures
from eigengate.cli.parsing.dates import Calendar, TimeZone
from eigengate.cli.parsing.folders import HIDDEN, Findings, Skipped
from eigengate.cli.parsing.photos import match_photos
from eigengate.cli.parsing.tables import advised, table_bytes, table_errors
from eigengate.cli.session import Exit, bad_input, connect
from eigengate.roster.columns import Columns
from eigengate.roster.dates import DateOrder
from eigengate.roster.reading import Roster, read_roster

if TYPE_CHECKING:
    from eigengate.client import Gain, Gallery, Import, Person

_MAX_LISTED = 20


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


@dataclass(frozen=True, order=True)
class _Problem:
    line: int
    message: str


def _problems(roster: Roster) -> list[_Problem]:
    return [_Problem(one.line, advised(one.message, one.setting)) for one in roster.problems]


@dataclass
class _Outcome:
    """What --json prints."""

    dry_run: bool
    columns: dict[str, list[str]]
    skipped_columns: list[str]
    problems: list[_Problem]
    created: int = 0
    updated: int = 0
    gains: list["Gain"] = field(default_factory=list)
    notes: list[_Problem] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)
    expired: list[str] = field(default_factory=list)
    photos: dict[str, list[str]] = field(default_factory=dict)
    accepted: list[Enrolled] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    rows_without_photos: list[str] = field(default_factory=list)
    photos_without_rows: list[str] = field(default_factory=list)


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
        _say_columns(roster)
        done = _Outcome(dry_run, roster.columns, roster.skipped_columns, _problems(roster))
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
            _warn_of_returners(roster, known or ())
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
    _report(done, gallery, file, link.json)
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
    _say_list("Leaving", leavers, err=True)
    share = f"{len(leavers)} of {output.count(total, 'person', 'people')}"
    if not sys.stdin.isatty():
        raise bad_input(
            f"--expire-missing would end the access of {share}, and there is no terminal "
            "to ask on; add --yes. Nothing was imported"
        )
    if leavers:
        output.confirm(f"End the access of {share}?", yes=False)
    return len(leavers)


def _take(reply: "Import", roster: Roster, done: _Outcome) -> None:
    done.problems += [_Problem(roster.lines[one.index], one.message) for one in reply.problems]
    if not done.problems:
        done.notes = [_Problem(roster.lines[one.index], one.message) for one in reply.notes]
        done.created, done.updated, done.gains = reply.created, reply.updated, reply.gains
        done.left_out, done.expired = reply.left_out, reply.expired


def _say_columns(roster: Roster) -> None:
    for name, headings in roster.columns.items():
        if headings != [name]:
            output.say(f"note: {name} is read from {' + '.join(map(repr, headings))}", err=True)
    for heading in roster.skipped_columns:
        output.say(f"note: skipped the column {heading!r}; --column can map it", err=True)


def _warn_of_returners(roster: Roster, known: Sequence["Person"]) -> None:
    if "valid_until" not in roster.columns:
        now = datetime.now(UTC)
        expired = {one.person_id for one in known if one.valid_until and one.valid_until <= now}
        rows = zip(roster.ids, roster.people, strict=True)
        listed = [person for person, row in rows if not row.get("has_left")]
        title = "note: still expired, as the file has no end dates"
        _say_list(title, [one for one in listed if one in expired], err=True)


def _say_list(title: str, items: Sequence[str], *, err: bool = False) -> None:
    if items:
        more = "; --json lists all" if len(items) > _MAX_LISTED else ""
        output.say(f"{title} ({len(items)}): {'; '.join(items[:_MAX_LISTED])}{more}", err=err)


def _described(gain: "Gain") -> str:
    def shown(details: object, name: str) -> str:
        value = getattr(details, "cards" if name == "card" else name)
        words = ", ".join(value) if isinstance(value, list) else value
        return output.moment(value) if isinstance(value, datetime) else str(words or "none")

    parts = [gain.person_id + ("" if gain.before else " (new)")]
    for name in (one for one in gain.gains if one != "person_id"):
        values = (shown(details, name) for details in (gain.before, gain.after) if details)
        parts.append(f"{name} {' -> '.join(values)}")
    return "; ".join(parts)


def _report(done: _Outcome, gallery: str, file: Path, as_json: bool) -> None:
    done.problems.sort()
    for problem in done.problems:
        output.say(f"{file}, line {problem.line}: {problem.message}", err=True)
    for note in done.notes:
        output.say(f"note: line {note.line}: {note.message}", err=True)
    if done.left_out:
        output.say("note: --restore imports the rows that were left out", err=True)
    for one in done.skipped:
        output.say(f"skipped {one.path}: {one.message}", err=True)
    if done.problems:
        summary = f"Nothing was imported: {output.count(len(done.problems), 'problem')}."
    elif done.dry_run:
        summary = f"Would create {done.created} and update {done.updated} in {gallery}."
    else:
        summary = f"Created {done.created} and updated {done.updated} in {gallery}."
    output.report(as_json, done, summary)
    if as_json:
        return
    for gain in done.gains:
        output.say(f"{'Would gain' if done.dry_run else 'Gained'} access: {_described(gain)}")
    if done.dry_run:
        for person, files in done.photos.items():
            _say_list(f"Would enrol for {person}", files)
    elif done.photos:
        new = sum(not one.duplicate for one in done.accepted)
        output.say(
            f"Enrolled {output.count(new, 'picture')}; "
            f"{len(done.accepted) - new} already there, {len(done.skipped)} skipped."
        )
    _say_list("Rows without photos", done.rows_without_photos)
    _say_list("Photos without rows", done.photos_without_rows)
    _say_list("In the gallery but not in the file", done.missing)
    _say_list("Would end the access of" if done.dry_run else "Ended the access of", done.expired)
