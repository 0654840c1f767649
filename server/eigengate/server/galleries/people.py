"""Creating, reading, changing, importing and deleting people."""

import time
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import sqlalchemy as sa

from eigengate.server.call import Call
from eigengate.server.errors import Forbidden, invalid
from eigengate.store.errors import Conflict, InvalidText, StoreError
from eigengate.store.paging import Page, Paging
from eigengate.store.records import audit, people
from eigengate.store.records.audit import Kind
from eigengate.store.records.details import Details
from eigengate.store.records.galleries import Gallery
from eigengate.store.records.keys import Scope
from eigengate.store.records.people import Person

MAX_ROWS = 10_000
# The audit trail outlives a person, so of other fields it learns only that they changed.
_IMPERSONAL = ("groups", "valid_from", "valid_until", "consent_until", "card_only")

Change = tuple[str, Mapping[str, Any]]
"""A person's id, and new values for some of their details."""


@dataclass(frozen=True)
class ImportOutcome:
    created: int
    updated: int
    problems: dict[int, StoreError]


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


def delete(call: Call, name: str, person_id: str) -> int:
    with call.changing(name) as (connection, gallery):
        person = people.get(connection, gallery, person_id)
        revision = people.delete(connection, gallery, person)
        call.record(connection, Kind.PERSON_DELETED, gallery=gallery.name, person_key=person.key)
    return revision


def update(call: Call, name: str, person_id: str, changes: Mapping[str, Any]) -> Person:
    with call.changing(name) as (connection, gallery):
        person = people.get(connection, gallery, person_id)
        planned, _, problems = _plan(connection, gallery, [(person_id, changes)])
        if problems:
            raise problems[0]
        details = planned[person.person_id]
        _apply(call, connection, gallery, {person: details})
    return replace(person, details=details)


def import_people(call: Call, name: str, rows: Sequence[Change], *, dry_run: bool) -> ImportOutcome:
    if len(rows) > MAX_ROWS:
        raise invalid(f"expected at most {MAX_ROWS:,} rows, got {len(rows):,}")
    with (call.reading if dry_run else call.changing)(name) as (connection, gallery):
        planned, known, problems = _plan(connection, gallery, rows)
        new = planned.keys() - known.keys()
        changed = {id_ for id_ in planned.keys() - new if planned[id_] != known[id_].details}
        if not (dry_run or problems):
            people.create_many(connection, gallery, new)
            touched = people.having(connection, gallery.id, "person_id", new | changed)
            changes = {person: planned[person.person_id] for person in touched}
            _apply(call, connection, gallery, changes, new)
    return ImportOutcome(len(new), len(changed), problems)


def _plan(
    connection: sa.Connection, gallery: Gallery, rows: Sequence[Change]
) -> tuple[dict[str, Details], dict[str, Person], dict[int, StoreError]]:
    """Each person's details after the change, the people who exist, and the problems by row."""
    problems: dict[int, StoreError] = {}
    row_of: dict[str, int] = {}
    for index, (person_id, _) in enumerate(rows):
        try:
            if row_of.setdefault(people.normalized(person_id), index) != index:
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
    holding = people.having(connection, gallery.id, "card", cards)
    holders = {p.details.card: p.person_id for p in holding if p.person_id not in planned}
    for person_id, details in planned.items():
        if details.card and (holder := holders.setdefault(details.card, person_id)) != person_id:
            message = f"the card {details.card!r} belongs to {holder!r}"
            problems[row_of[person_id]] = Conflict("CARD_IN_USE", message)
    return planned, known, dict(sorted(problems.items()))


def _check_consent(before: Details, after: Details) -> None:
    end = after.consent_until
    if end is not None and end != before.consent_until and end <= time.time():
        message = "consent_until is past, and would erase the person now; to do that, delete them"
        raise InvalidText("INVALID_REQUEST", message)


def _opens_on_a_card(change: tuple[Person, Details]) -> bool:
    """Whether the change lets some card pass without a face where it did not before."""
    before, after = change[0].details, change[1]
    return after.card_only and (not before.card_only or after.card not in ("", before.card))


def _apply(
    call: Call,
    connection: sa.Connection,
    gallery: Gallery,
    changes: Mapping[Person, Details],
    new: Collection[str] = (),
) -> None:
    if Scope.ADMIN not in call.key.scopes and any(map(_opens_on_a_card, changes.items())):
        message = "only an admin key may mark someone card-only, or give such a person a card"
        raise Forbidden("SCOPE_MISSING", message)
    people.set_details(connection, changes)
    events = []
    for person, details in changes.items():
        detail = {
            field: value if field in _IMPERSONAL else "changed"
            for field, value in vars(details).items()
            if value != getattr(person.details, field)
        }
        kind = Kind.PERSON_CREATED if person.person_id in new else Kind.PERSON_UPDATED
        events.append((kind, person.key, detail))
    audit.add_about_people(connection, call.key.id, gallery.name, events)
