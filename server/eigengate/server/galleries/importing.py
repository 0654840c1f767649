"""ImportPeople. A file changes what files gave, and undoes nothing that was decided by hand."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import sqlalchemy as sa

from eigengate.roster.reading import MAX_ROWS
from eigengate.server.call import Call
from eigengate.server.errors import WrongState, invalid
from eigengate.server.galleries import editing
from eigengate.store.errors import InvalidText, StoreError
from eigengate.store.records import audit, former_ids, people
from eigengate.store.records.audit import Filter, Kind
from eigengate.store.records.details import Details, Imported, group_names
from eigengate.store.records.galleries import Gallery
from eigengate.store.records.people import Edit

# Any other event may have changed what a plan rests on.
_OF_DOORS = {Kind.DECISION, Kind.TRIAL, Kind.ALARM, Kind.FACE_ADOPTED}


@dataclass(frozen=True)
class Row:
    """New values for some of a person's details."""

    person_id: str
    changes: Mapping[str, Any]
    has_left: bool = False


@dataclass(frozen=True)
class Options:
    """The fields are those of the protocol's `ImportPeopleRequest`."""

    dry_run: bool
    expire_missing: bool
    confirm_leavers: int
    restore: bool


@dataclass
class Plan:
    """What an import does. `edits`, `problems` and `notes` go by the index of their row.

    stayers: how many of the rows' people an earlier import listed, and still have access.
    """

    now: float = field(default_factory=time.time)
    edits: dict[int, Edit] = field(default_factory=dict)
    problems: dict[int, StoreError] = field(default_factory=dict)
    notes: list[tuple[int, str]] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)
    leavers: list[Edit] = field(default_factory=list)
    imported: dict[str, Imported] = field(default_factory=dict)
    keys: dict[str, int] = field(default_factory=dict)
    stayers: int = 0

    def gains(self, edit: Edit) -> list[str]:
        """None for someone whom doors still deny."""
        if edit.after.suspended or edit.after.has_ended(self.now):
            return []
        return editing.gains(edit) or ([] if edit.key else ["person_id"])


def import_people(call: Call, name: str, rows: Sequence[Row], options: Options) -> Plan:
    if len(rows) > MAX_ROWS:
        raise invalid(f"expected at most {MAX_ROWS:,} rows, got {len(rows):,}")
    # Planning takes longer than writing, and doors must not wait behind it.
    with call.reading(name) as (connection, gallery):
        plan, planned_at = _plan(connection, gallery, rows, options), audit.latest(connection)
    if options.dry_run or plan.problems:
        return plan
    with call.changing(name) as (connection, gallery):
        if audit.after(connection, Filter(set(Kind) - _OF_DOORS, gallery.name), planned_at, 1)[0]:
            plan = _plan(connection, gallery, rows, options)
        if not plan.problems:
            _check_leavers(plan, options.confirm_leavers)
            edits = [*plan.edits.values(), *plan.leavers]
            saved = editing.apply(call, connection, gallery, edits)
            keys = plan.keys | {one.person_id: key for one, key in zip(edits, saved, strict=True)}
            people.set_imported(connection, {keys[x]: gave for x, gave in plan.imported.items()})
    return plan


def _check_leavers(plan: Plan, confirmed: int) -> None:
    count, total = len(plan.leavers), len(plan.leavers) + plan.stayers
    if count != confirmed and (count == total > 0 or count > max(2, total / 5)):
        message = f"this would end the access of {count} of the {total} people from earlier imports"
        message += f"; if the file is right and whole, say so with --confirm-leavers {count}"
        message += f", or confirm_leavers={count}"
        raise WrongState("TOO_MANY_LEAVERS", message)


def _plan(
    connection: sa.Connection, gallery: Gallery, rows: Sequence[Row], options: Options
) -> Plan:
    plan, row_of = Plan(), dict[str, int]()
    for index, row in enumerate(rows):
        try:
            if row_of.setdefault(people.normalized(row.person_id), index) != index:
                raise InvalidText("INVALID_REQUEST", f"{row.person_id!r} is in an earlier row too")
        except StoreError as error:
            plan.problems[index] = error

    known = {one.person_id: one for one in people.having_ids(connection, gallery, row_of)}
    gone = former_ids.among(connection, gallery, () if options.restore else row_of.keys() - known)
    for person_id, index in row_of.items():
        if person_id in gone:
            plan.left_out.append(person_id)
            plan.notes.append((index, f"{person_id!r} was erased, merged or renamed; left out"))
            continue
        person, notes = known.get(person_id), list[str]()
        before, gave = (person.details, person.imported) if person else (Details(), Imported())
        plan.stayers += gave.is_listed and not before.has_ended(plan.now)
        try:
            changes, gives = _filtered(rows[index].changes, before, gave, notes)
            after = editing.changed(before, changes)
        except StoreError as error:
            plan.problems[index] = error
            continue
        if rows[index].has_left and not after.has_ended(plan.now):
            end = before.valid_until if before.has_ended(plan.now) else plan.now
            after = replace(after, valid_until=end)
        plan.notes += [(index, note) for note in notes]
        if not person or after != before:
            plan.edits[index] = Edit(person_id, person.key if person else None, before, after)
        if gives != gave:
            plan.imported[person_id] = gives

    plan.keys = {person_id: person.key for person_id, person in known.items()}
    conflicts = editing.card_conflicts(connection, gallery, list(plan.edits.values()))
    plan.problems |= {row_of[person_id]: error for person_id, error in conflicts.items()}
    if options.expire_missing:
        plan.leavers = [
            Edit.of(person, replace(person.details, valid_until=plan.now))
            for person in people.imported_but(connection, gallery, row_of)
            if not person.details.has_ended(plan.now)
        ]
    return plan


def _filtered(
    asked: Mapping[str, Any], before: Details, gave: Imported, notes: list[str]
) -> tuple[dict[str, Any], Imported]:
    """As much of a row as an import may change, and what imports have then given."""
    changes, gives = dict(asked), replace(gave, is_listed=True)
    if "card" in asked or "cards" in asked:
        listed = editing.asked_cards(asked, ())
        notes += [f"the card {x!r} stays blocked" for x in listed if x in before.blocked_cards]
        earlier = gave.cards
        if earlier is None:
            earlier = () if listed and {*listed} <= {*before.held} else before.cards[:1]
        cards = _replaced(before.held, earlier, listed, notes)
        changes.pop("card", None)
        changes["cards"] = [card for card in cards if card not in before.blocked_cards]
        gives = replace(gives, cards=listed)
    if "groups" in asked:
        gives = replace(gives, groups=group_names(asked["groups"]))
        changes["groups"] = _replaced(before.groups, gave.groups, gives.groups, notes)
    if before.suspended and not changes.pop("suspended", True):
        notes.append("the suspension stays, since no import lifts one")
    if before.consent_withdrawn and changes.pop("consent_reference", ""):
        notes.append("consent stays withdrawn, since no import records it again")
    return changes, gives


def _replaced(
    held: Sequence[str], earlier: Sequence[str], listed: Sequence[str], notes: list[str]
) -> tuple[str, ...]:
    """Makes the change from what was listed `earlier` to what is now, and no other."""
    notes += [f"{x!r} stays taken away" for x in listed if x in earlier and x not in held]
    new = (one for one in listed if one not in earlier and one not in held)
    return *new, *(one for one in held if one in listed or one not in earlier)
