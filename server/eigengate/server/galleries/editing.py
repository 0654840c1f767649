"""The rules of every change to people's details, be it by hand, by an import or by a merge."""

import math
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import sqlalchemy as sa

from eigengate.server.call import Call
from eigengate.server.errors import Forbidden
from eigengate.store.errors import Conflict, InvalidText
from eigengate.store.records import audit, cards, people
from eigengate.store.records.audit import Kind
from eigengate.store.records.details import Details, card_number, card_numbers
from eigengate.store.records.galleries import Gallery
from eigengate.store.records.keys import Scope
from eigengate.store.records.people import Edit, Person

# The audit trail outlives a person, so of other fields it learns only that they changed.
_IMPERSONAL = (
    *("groups", "valid_from", "valid_until", "consent_until"),
    *("card_only", "suspended", "consent_withdrawn"),
)


def asked_cards(changes: Mapping[str, Any], held: Sequence[str]) -> tuple[str, ...]:
    """What the fields `cards` and `card` make of the cards that are `held`."""
    asked = card_numbers(changes.get("cards", () if changes.get("card") == "" else held))
    first = card_number(changes.get("card", ""))
    return card_numbers((first, *asked[1:])) if first else asked


def changed(before: Details, changes: Mapping[str, Any]) -> Details:
    """The details with these values of the protocol's `PersonDetails`."""
    asked = asked_cards(changes, before.cards)
    for card in before.blocked_cards:
        if card in asked:
            raise _blocked(card)
    others = {name: value for name, value in changes.items() if name not in ("card", "cards")}
    after = replace(before.with_cards(asked), **others).cleaned()
    period = start, end = after.valid_from, after.valid_until
    is_empty = start is not None and end is not None and end <= start
    if is_empty and period != (before.valid_from, before.valid_until):
        raise InvalidText("INVALID_REQUEST", "valid_until must come after valid_from")
    end = after.consent_until
    if end is not None and end != before.consent_until and end <= time.time():
        message = "consent_until is past, and would erase the person now; to do that, delete them"
        raise InvalidText("INVALID_REQUEST", message)
    return replace(after, consent_withdrawn=False) if after.consent_reference else after


def _blocked(card: str) -> Conflict:
    return Conflict("CARD_BLOCKED", f"the card {card!r} is blocked; unblock it first")


def card_conflicts(
    connection: sa.Connection, gallery: Gallery, edits: Sequence[Edit]
) -> dict[str, Conflict]:
    """Why a person cannot have their new card, by their id."""
    new = [(one, card) for one in edits for card in one.after.held if card not in one.before.held]
    freed = {card for one in edits for card in one.before.held if card not in one.after.held}
    taken = cards.find(connection, gallery.id, {card for _, card in new} - freed)
    holders, conflicts = {number: card.holder_id for number, card in taken.items()}, {}
    for edit, card in new:
        if card in taken and taken[card].blocked:
            conflicts[edit.person_id] = _blocked(card)
        elif (holder := holders.setdefault(card, edit.person_id)) != edit.person_id:
            message = f"the card {card!r} belongs to {holder!r}"
            conflicts[edit.person_id] = Conflict("CARD_IN_USE", message)
    return conflicts


def differences(edit: Edit) -> dict[str, object]:
    """The new value of each field that changes. `card` stands for all that work."""
    before, after = ({**x.fields(), "card": x.cards} for x in (edit.before, edit.after))
    return {name: new for name, new in after.items() if new != before[name] and name != "cards"}


def gains(edit: Edit) -> list[str]:
    """The fields by which the edit admits someone where or when it did not before."""
    before, after = edit.before, edit.after
    widened = {
        "card": not set(after.cards) <= set(before.cards),
        "groups": not set(after.groups) <= set(before.groups),
        "valid_from": _start(after.valid_from) < _start(before.valid_from),
        "valid_until": _end(after.valid_until) > _end(before.valid_until),
        "consent_until": _end(after.consent_until) > _end(before.consent_until),
        "card_only": after.card_only > before.card_only,
        "suspended": after.suspended < before.suspended,
    }
    return [name for name, is_wider in widened.items() if is_wider]


def _start(moment: float | None) -> float:
    return -math.inf if moment is None else moment


def _end(moment: float | None) -> float:
    return math.inf if moment is None else moment


def check_scope(call: Call, edits: Sequence[Edit]) -> None:
    for edit in edits:
        if edit.after.card_only and Scope.ADMIN not in call.key.scopes and gains(edit):
            message = "only an admin key may mark someone card-only, or extend their access"
            raise Forbidden("SCOPE_MISSING", f"{message}, as for {edit.person_id!r}")


def apply(
    call: Call,
    connection: sa.Connection,
    gallery: Gallery,
    edits: Sequence[Edit],
    kind: Kind = Kind.PERSON_UPDATED,
) -> list[int]:
    """Stores edits that have no `card_conflicts`, with their events. Returns the people's keys."""
    check_scope(call, edits)
    keys = people.save(connection, gallery, edits)
    events = (
        (
            kind if edit.key else Kind.PERSON_CREATED,
            key,
            {
                name: x if name in _IMPERSONAL else "changed"
                for name, x in differences(edit).items()
            },
        )
        for edit, key in zip(edits, keys, strict=True)
    )
    audit.add_about_people(connection, call.key.id, gallery.name, events)
    return keys


def apply_to(
    call: Call,
    connection: sa.Connection,
    gallery: Gallery,
    person: Person,
    after: Details,
    kind: Kind = Kind.PERSON_UPDATED,
) -> Person:
    """Gives one person these details, and returns them as they then are."""
    edits = [Edit.of(person, after)]
    for conflict in card_conflicts(connection, gallery, edits).values():
        raise conflict
    apply(call, connection, gallery, edits, kind)
    return people.get(connection, gallery, person.person_id)
