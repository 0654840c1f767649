"""Creating, reading, changing and deleting people."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from eigengate.server import versions
from eigengate.server.call import Call
from eigengate.server.galleries import editing, invitations
from eigengate.store import text
from eigengate.store.paging import MAX_SIZE, Page, Paging
from eigengate.store.records import faces, people
from eigengate.store.records.audit import Kind
from eigengate.store.records.people import Person


def create(call: Call, name: str, person_id: str, display_name: str) -> Person:
    with call.changing(name) as (connection, gallery):
        person = people.create(connection, gallery, person_id)
        if display_name:
            details = replace(person.details, display_name=display_name).cleaned()
            people.save(connection, gallery, [people.Edit.of(person, details)])
            person = replace(person, details=details)
        call.record(connection, Kind.PERSON_CREATED, gallery=gallery.name, person_key=person.key)
    return person


def get(call: Call, name: str, person_id: str) -> Person:
    with call.reading(name) as (connection, gallery):
        return people.get(connection, gallery, person_id)


def page(call: Call, name: str, paging: Paging, search: str, *, by_name: bool) -> Page[Person]:
    with call.reading(name) as (connection, gallery):
        return people.page(connection, gallery, paging, search, by_name=by_name)


def groups(call: Call, name: str) -> list[str]:
    with call.reading(name) as (connection, gallery):
        return people.groups(connection, gallery)[:MAX_SIZE]


def delete(call: Call, name: str, person_id: str, reference: str) -> int:
    detail = {"reference": text.clean(reference, "the reference")} if reference else None
    with call.changing(name) as (connection, gallery):
        person = people.get(connection, gallery, person_id)
        revision = people.delete(connection, gallery, person)
        whose = {"gallery": gallery.name, "person_key": person.key}
        call.record(connection, Kind.PERSON_DELETED, detail, **whose)
    return revision


def update(
    call: Call, name: str, person_id: str, changes: Mapping[str, Any], version: str
) -> Person:
    with call.changing(name) as (connection, gallery):
        person = people.get(connection, gallery, person_id)
        versions.check(person, version)
        # Saving someone unchanged still ends their lockout.
        after = editing.changed(person.details, changes)
        return editing.apply_to(call, connection, gallery, person, after)


def withdraw_consent(call: Call, name: str, person_id: str) -> Person:
    with call.changing(name) as (connection, gallery):
        person = people.get(connection, gallery, person_id)
        faces.delete_all(connection, gallery, person)
        invitations.cancel_unfinished(call, connection, person.key)
        after = replace(person.details, consent_withdrawn=True, consent_reference="")
        return editing.apply_to(call, connection, gallery, person, after, Kind.CONSENT_WITHDRAWN)
