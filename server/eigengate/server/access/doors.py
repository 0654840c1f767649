"""Creating, reading, changing and deleting doors."""

import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, replace
from typing import Any

import sqlalchemy as sa

from eigengate.server import versions
from eigengate.server.access.rules import LivenessRule, Rules, admits
from eigengate.server.call import Call
from eigengate.server.errors import Forbidden, WrongState
from eigengate.store.errors import NotFound
from eigengate.store.paging import Page, Paging
from eigengate.store.records import doors, galleries, keys, people
from eigengate.store.records.audit import Kind
from eigengate.store.records.details import group_names
from eigengate.store.records.doors import Door
from eigengate.store.records.galleries import Gallery
from eigengate.store.records.people import Person
from eigengate.vision.extractor import Framing


def reachable(call: Call, connection: sa.Connection, name: str, *, lock: bool = False) -> Door:
    """The door, if the caller's key may be used at it."""
    key = call.key
    if not (key.door or key.galleries):
        return doors.get(connection, name, lock=lock)
    # A limited key is not told which other doors exist.
    with suppress(NotFound):
        door = doors.get(connection, name, lock=lock)
        if key.door in (None, door.name) and door.gallery in (key.galleries or {door.gallery}):
            return door
    raise Forbidden("DOOR_NOT_ALLOWED", f"this key has no door named {name!r}")


def create(call: Call, name: str, gallery_name: str, given: Mapping[str, Any]) -> Door:
    rules = _changed(Rules(), given)
    with call.changing(gallery_name) as (connection, gallery):
        door = doors.create(connection, name, gallery, rules)
        _check_liveness(call, gallery, rules)
        call.record(connection, Kind.DOOR_CREATED, rules, gallery=door.gallery, door=door.name)
    return door


def get(call: Call, name: str) -> Door:
    with call.services.database.read() as connection:
        return reachable(call, connection, name)


def page(call: Call, paging: Paging) -> Page[Door]:
    with call.services.database.read() as connection:
        return doors.page(connection, paging, call.key.galleries, call.key.doors)


def admitted(call: Call, name: str, paging: Paging) -> Page[Person]:
    with call.services.database.read() as connection:
        door = reachable(call, connection, name)
        found = people.page(connection, galleries.get(connection, door.gallery), paging)
    rules, now = Rules.parse(door.rules), time.time()
    return Page([person for person in found.items if admits(rules, person, now)], found.next_token)


def update(call: Call, name: str, changes: Mapping[str, Any], version: str) -> Door:
    with call.writing() as connection:
        door = reachable(call, connection, name, lock=True)
        versions.check(door, version)
        rules = _changed(Rules.parse(door.rules), changes)
        if rules["lockdowns"] and not changes.get("lockdown", True):
            message = f"{door.name!r} is in the lockdown {', '.join(rules['lockdowns'])}"
            raise WrongState("IN_LOCKDOWN", f"{message}; end that by its id")
        if rules["liveness"] != Rules.parse(door.rules).liveness:
            _check_liveness(call, galleries.get(connection, door.gallery), rules)
            doors.require_model(connection, door)
        doors.set_rules(connection, door, rules)
        updated = doors.get(connection, name)
        detail = {field: rules[field] for field in changes}
        call.record(connection, Kind.DOOR_UPDATED, detail, gallery=door.gallery, door=door.name)
    return updated


def delete(call: Call, name: str) -> None:
    with call.writing() as connection:
        door = reachable(call, connection, name, lock=True)
        doors.delete(connection, door)
        # Or they would open the next door to be given this name.
        revoked = [keys.revoke(connection, id_).id for id_ in keys.bound_to(connection, door.name)]
        detail = {"revoked_keys": revoked + keys.withdraw(connection, "doors", door.name)}
        call.record(connection, Kind.DOOR_DELETED, detail, gallery=door.gallery, door=door.name)


def _check_liveness(call: Call, gallery: Gallery, rules: Mapping[str, Any]) -> None:
    """Refuses the default where it would admit nobody."""
    cause = ""
    if not call.services.vision.attack_detector:
        cause = "this server lacks the model; run `eigengate models pull` and start it again"
    elif gallery.settings.framing is Framing.CROPPED:
        cause = f"{gallery.name!r} takes cropped faces; train it with the framing 'detect'"
    if cause and rules["liveness"] == LivenessRule.AUTO:
        message = f"the door cannot check that a face is live: {cause}. Or set its liveness to "
        raise WrongState("LIVENESS_UNAVAILABLE", f"{message}'off', and a photograph can open it")


def _changed(rules: Rules, changes: Mapping[str, Any]) -> dict[str, Any]:
    """An empty value stands for the default."""
    values = {field: value or getattr(Rules(), field) for field, value in changes.items()}
    rules = replace(rules, **values)
    windows = tuple(replace(one, groups=group_names(one.groups)) for one in rules.windows)
    rules = replace(rules, groups=group_names(rules.groups), windows=windows)
    rules.check()
    return asdict(rules)
