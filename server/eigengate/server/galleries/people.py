"""Creating, reading, changing, importing and deleting people."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import sqlalchemy as sa

from eigengate.roster.reading import MAX_ROWS
from eigengate.server import versions
from eigengate.server.call import Call
from eigengate.server.errors import Forbidden, invalid
from eigengate.store.errors import Conflict, InvalidText, StoreError
from eigengate.store.paging import MAX_SIZE, Page, Paging
from eigengate.store.records import audit, people
from eigengate.store.records.audit import Filter, Kind
from eigengate.store.records.details import Details
from eigengate.store.records.galleries import Gallery
from eigengate.store.records.keys import Scope
from eigengate.store.records.people import Edit, Person

# The audit trail outlives a person, so of other fields it learns only that they changed.
_IMPERSONAL = ("groups", "valid_from", "valid_until", "consent_until", "card_only")
_OF_PEOPLE = (
    *(Kind.PERSON_CREATED, Kind.PERSON_UPDATED, Kind.PERSON_DELETED),
    *(Kind.ENROLLED, Kind.GALLERY_DELETED),
)

Change = tuple[str, Mapping[str, Any]]
"""A person's id, and new values for some of their details."""


@dataclass(frozen=True)
class _Plan:
    """The edits with their rows and what the audit trail will say, and the problems by row."""

    edits: list[Edit]
    rows: list[int]
    details: list[Mapping[str, object]]
    problems: dict[int, StoreError]


@dataclass(frozen=True)
class RowChange:
    index: int
    created: bool
    fields: list[str]


@dataclass(frozen=True)
class ImportOutcome:
    created: int
    updated: int
    problems: dict[int, StoreError]
    changes: list[RowChange]


def create(call: Call, name: str, person_id: str) -> Person:
    with call.changing(name) as (connection, gallery):
        person = people.create(connection, gallery, person_id)
        call.record(connection, Kind.PERSON_CREATED, gallery=gallery.name, person_key=person.key)
    return person


def get(call: Call, name: str, person_id: str) -> Person:
    with call.reading(name) as (connection, gallery):
        return people.get(connection, gallery, person_id)


def page(call: Call, name: str, paging: Paging, search: str) -> Page[Person]:
    with call.reading(name) as (connection, gallery):
        return people.page(connection, gallery, paging, search)


def groups(call: Call, name: str) -> list[str]:
    with call.reading(name) as (connection, gallery):
        return people.groups(connection, gallery)[:MAX_SIZE]


def delete(call: Call, name: str, person_id: str) -> int:
    with call.changing(name) as (connection, gallery):
        person = people.get(connection, gallery, person_id)
        revision = people.delete(connection, gallery, person)
        call.record(connection, Kind.PERSON_DELETED, gallery=gallery.name, person_key=person.key)
    return revision


def update(
    call: Call, name: str, person_id: str, changes: Mapping[str, Any], version: str
) -> Person:
    with call.changing(name) as (connection, gallery):
        person = people.get(connection, gallery, person_id)
        versions.check(person, version)
        # Saving someone unchanged still ends their lockout.
        plan = _plan(connection, gallery, [(person_id, changes)], keep_unchanged=True)
        if plan.problems:
            raise plan.problems[0]
        _apply(call, connection, gallery, plan)
        return people.get(connection, gallery, person.person_id)


def import_people(call: Call, name: str, rows: Sequence[Change], *, dry_run: bool) -> ImportOutcome:
    if len(rows) > MAX_ROWS:
        raise invalid(f"expected at most {MAX_ROWS:,} rows, got {len(rows):,}")
    # Planning takes longer than writing, and doors must not wait behind it.
    with call.reading(name) as (connection, gallery):
        plan, planned_at = _plan(connection, gallery, rows), audit.latest(connection)
    if not (dry_run or plan.problems):
        with call.changing(name) as (connection, gallery):
            if audit.after(connection, Filter(_OF_PEOPLE, gallery.name), planned_at, 1)[0]:
                plan = _plan(connection, gallery, rows)
            if not plan.problems:
                _apply(call, connection, gallery, plan)
    created = sum(edit.key is None for edit in plan.edits)
    changes = [
        RowChange(index, edit.key is None, list(fields))
        for index, edit, fields in zip(plan.rows, plan.edits, plan.details, strict=True)
        if dry_run
    ]
    return ImportOutcome(created, len(plan.edits) - created, plan.problems, changes)


def _plan(
    connection: sa.Connection,
    gallery: Gallery,
    rows: Sequence[Change],
    *,
    keep_unchanged: bool = False,
) -> _Plan:
    problems: dict[int, StoreError] = {}
    row_of: dict[str, int] = {}
    for index, (person_id, _) in enumerate(rows):
        try:
            if row_of.setdefault(people.resolved(connection, gallery, person_id), index) != index:
                raise InvalidText("INVALID_REQUEST", f"{person_id!r} is in an earlier row too")
        except StoreError as error:
            problems[index] = error

    known = {p.person_id: p for p in people.having(connection, gallery.id, "person_id", row_of)}
    planned: dict[str, Details] = {}
    for person_id, index in row_of.items():
        before = known[person_id].details if person_id in known else Details()
        try:
            planned[person_id] = after = replace(before, **rows[index][1]).cleaned()
            _check_consent(before, after)
        except StoreError as error:
            problems[index] = error

    cards = {details.card for details in planned.values()}
    cards -= {person.details.card for person in known.values()}
    holding = people.having(connection, gallery.id, "card", cards)
    holders = {p.details.card: p.person_id for p in holding if p.person_id not in planned}
    for person_id, details in planned.items():
        if details.card and (holder := holders.setdefault(details.card, person_id)) != person_id:
            message = f"the card {details.card!r} belongs to {holder!r}"
            problems[row_of[person_id]] = Conflict("CARD_IN_USE", message)
    edits = []
    for person_id, after in planned.items():
        person = known.get(person_id)
        if not person or person.details != after or keep_unchanged:
            before = person.details if person else Details()
            edits.append(Edit(person_id, person.key if person else None, before, after))
    indexes = [row_of[edit.person_id] for edit in edits]
    return _Plan(edits, indexes, list(map(_audited, edits)), dict(sorted(problems.items())))


def _check_consent(before: Details, after: Details) -> None:
    end = after.consent_until
    if end is not None and end != before.consent_until and end <= time.time():
        message = "consent_until is past, and would erase the person now; to do that, delete them"
        raise InvalidText("INVALID_REQUEST", message)


def _audited(edit: Edit) -> Mapping[str, object]:
    return {
        field: value if field in _IMPERSONAL else "changed"
        for field, value in vars(edit.after).items()
        if value != getattr(edit.before, field)
    }


def _opens_on_a_card(edit: Edit) -> bool:
    """Whether the edit lets some card pass without a face where it did not before."""
    before, after = edit.before, edit.after
    return after.card_only and (not before.card_only or after.card not in ("", before.card))


def _apply(call: Call, connection: sa.Connection, gallery: Gallery, plan: _Plan) -> None:
    if Scope.ADMIN not in call.key.scopes and any(map(_opens_on_a_card, plan.edits)):
        message = "only an admin key may mark someone card-only, or give such a person a card"
        raise Forbidden("SCOPE_MISSING", message)
    keys = people.save(connection, gallery, plan.edits)
    kinds = (Kind.PERSON_UPDATED if edit.key else Kind.PERSON_CREATED for edit in plan.edits)
    events = zip(kinds, keys, plan.details, strict=True)
    audit.add_about_people(connection, call.key.id, gallery.name, events)
