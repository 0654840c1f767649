"""Adding, blocking and unblocking cards."""

from dataclasses import replace

from eigengate.server.call import Call
from eigengate.server.errors import invalid
from eigengate.server.galleries import editing
from eigengate.store.errors import NotFound
from eigengate.store.records import cards, people
from eigengate.store.records.audit import Kind
from eigengate.store.records.details import card_number
from eigengate.store.records.people import Person


def add(call: Call, name: str, person_id: str, number: str) -> Person:
    if not card_number(number):
        raise invalid("the card number is empty")
    with call.changing(name) as (connection, gallery):
        person = people.get(connection, gallery, person_id)
        after = editing.changed(person.details, {"cards": (*person.details.cards, number)})
        return editing.apply_to(call, connection, gallery, person, after)


def block(call: Call, name: str, number: str, *, blocked: bool) -> Person | None:
    """Returns the holder, unless they were erased."""
    number, kind = card_number(number), Kind.CARD_BLOCKED if blocked else Kind.CARD_UNBLOCKED
    with call.changing(name) as (connection, gallery):
        # Or a mistyped number would pass for a card that is now safe.
        if not (card := cards.find(connection, gallery.id, [number]).get(number)):
            raise NotFound("CARD_NOT_FOUND", f"nobody in {gallery.name!r} has the card {number!r}")
        if card.holder_id is None:
            if not blocked:
                cards.forget(connection, gallery.id, number)
                call.record(connection, kind, gallery=gallery.name)
            return None
        person = people.get(connection, gallery, card.holder_id)
        if card.blocked == blocked:
            return person
        now = {*person.details.blocked_cards} ^ {number}
        after = replace(
            person.details, blocked_cards=tuple(x for x in person.details.held if x in now)
        )
        return editing.apply_to(call, connection, gallery, person, after, kind)
