"""What `eigengate people import` says of its outcome."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

from eigengate.cli import output
from eigengate.cli.commands.enroll import Enrolled
from eigengate.cli.parsing.folders import Skipped
from eigengate.roster.reading import Roster

if TYPE_CHECKING:
    from eigengate.client import Gain, Person

_MAX_LISTED = 20


@dataclass(frozen=True, order=True)
class Problem:
    line: int
    message: str


@dataclass
class Outcome:
    """What --json prints."""

    dry_run: bool
    columns: dict[str, list[str]]
    skipped_columns: list[str]
    problems: list[Problem]
    created: int = 0
    updated: int = 0
    gains: list["Gain"] = field(default_factory=list)
    notes: list[Problem] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)
    expired: list[str] = field(default_factory=list)
    photos: dict[str, list[str]] = field(default_factory=dict)
    accepted: list[Enrolled] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    rows_without_photos: list[str] = field(default_factory=list)
    photos_without_rows: list[str] = field(default_factory=list)


def say_columns(roster: Roster) -> None:
    for name, headings in roster.columns.items():
        if headings != [name]:
            output.say(f"note: {name} is read from {' + '.join(map(repr, headings))}", err=True)
    for heading in roster.skipped_columns:
        output.say(f"note: skipped the column {heading!r}; --column can map it", err=True)


def warn_of_returners(roster: Roster, known: Sequence["Person"]) -> None:
    if "valid_until" not in roster.columns:
        now = datetime.now(UTC)
        expired = {one.person_id for one in known if one.valid_until and one.valid_until <= now}
        rows = zip(roster.ids, roster.people, strict=True)
        listed = [person for person, row in rows if not row.get("has_left")]
        title = "note: still expired, as the file has no end dates"
        say_list(title, [one for one in listed if one in expired], err=True)


def say_list(title: str, items: Sequence[str], *, err: bool = False) -> None:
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


def report(done: Outcome, gallery: str, file: Path, as_json: bool) -> None:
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
            say_list(f"Would enrol for {person}", files)
    elif done.photos:
        new = sum(not one.duplicate for one in done.accepted)
        output.say(
            f"Enrolled {output.count(new, 'picture')}; "
            f"{len(done.accepted) - new} already there, {len(done.skipped)} skipped."
        )
    say_list("Rows without photos", done.rows_without_photos)
    say_list("Photos without rows", done.photos_without_rows)
    say_list("In the gallery but not in the file", done.missing)
    say_list("Would end the access of" if done.dry_run else "Ended the access of", done.expired)
