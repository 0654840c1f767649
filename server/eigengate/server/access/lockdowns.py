"""Lockdowns of several doors. Each has an id, so that a late request cannot end a newer one."""

import secrets
from collections.abc import Sequence

import sqlalchemy as sa

from eigengate.server.access.doors import reachable
from eigengate.server.access.rules import Rules
from eigengate.server.call import Call
from eigengate.store.errors import NotFound
from eigengate.store.records import doors
from eigengate.store.records.audit import Kind
from eigengate.store.records.doors import Door


def begin(call: Call, names: Sequence[str]) -> tuple[str, list[str]]:
    """With no `names`, of every door that the key reaches. Returns its id and the doors' names."""
    lockdown = secrets.token_hex(6)
    with call.writing() as connection:
        chosen = _reached(call, connection)
        if names:
            wanted = {reachable(call, connection, name).name for name in set(names)}
            chosen = [door for door in chosen if door.name in wanted]
        if not chosen:
            raise NotFound("DOOR_NOT_FOUND", "there is no door to lock down")
        _toggle(call, connection, chosen, lockdown)
    return lockdown, [door.name for door in chosen]


def end(call: Call, lockdown: str) -> list[Door]:
    with call.writing() as connection:
        chosen = [
            x for x in _reached(call, connection) if lockdown in Rules.parse(x.rules).lockdowns
        ]
        if not chosen:
            message = f"no door is in the lockdown {lockdown[:40]!r}; it may have ended already"
            raise NotFound("LOCKDOWN_NOT_FOUND", message)
        _toggle(call, connection, chosen, lockdown)
        return [doors.get(connection, door.name) for door in chosen]


def _reached(call: Call, connection: sa.Connection) -> list[Door]:
    """Locked in the order of their names, so that two lockdowns cannot wait for each other."""
    found = doors.locked(connection, call.key.galleries)
    return [door for door in found if call.key.door in (None, door.name)]


def _toggle(call: Call, connection: sa.Connection, chosen: list[Door], lockdown: str) -> None:
    for door in chosen:
        lockdowns = sorted({*Rules.parse(door.rules).lockdowns} ^ {lockdown})
        doors.set_rules(connection, door, {**door.rules, "lockdowns": lockdowns})
        detail = {"lockdown": bool(lockdowns or door.rules["lockdown"]), "lockdown_id": lockdown}
        call.record(connection, Kind.DOOR_UPDATED, detail, gallery=door.gallery, door=door.name)
