"""Whether each part of a door works. Every change is an event."""

import time
from collections import Counter
from dataclasses import replace

import sqlalchemy as sa

from eigengate.store.database import Database
from eigengate.store.records import audit, doors
from eigengate.store.records.audit import Kind
from eigengate.store.records.doors import Door, Health

# Each part's field, and its events when it is down and when it is up.
_PARTS = {
    "reader": ("reader_online", Kind.READER_OFFLINE, Kind.READER_ONLINE),
    "camera": ("camera_up", Kind.CAMERA_DOWN, Kind.CAMERA_UP),
    "card_reader": ("card_reader_up", Kind.CARD_READER_DOWN, Kind.CARD_READER_UP),
    "panel": ("panel_up", Kind.PANEL_DOWN, Kind.PANEL_UP),
}


def change(connection: sa.Connection, door: Door, health: Health, key_id: str | None) -> Door:
    """Call it under the door's lock."""
    doors.set_health(connection, door, health)
    where = {"gallery": door.gallery, "door": door.name}
    for field, *kinds in _PARTS.values():
        if (up := getattr(health, field)) not in (None, getattr(door.health, field)):
            audit.add(connection, kinds[up], key_id, None, **where)
    if health.tampered and not door.health.tampered:
        audit.add(connection, Kind.ALARM, key_id, {"cause": "tamper"}, **where)
    return replace(door, health=health)


def settled(connection: sa.Connection, door: Door) -> Door:
    """The locked door, once it is on record whether its reader has fallen silent."""
    now = door.health.at(time.time())
    return door if now == door.health else change(connection, door, now, None)


def record_silences(database: Database) -> None:
    with database.read() as connection:
        is_due = any(doors.silent(connection, lock=False))
    if is_due:
        with database.write() as connection:
            for door in doors.silent(connection, lock=True):
                settled(connection, door)


def counts(connection: sa.Connection) -> dict[tuple[str, bool], int]:
    """How many of each part are up, and how many are down."""
    now = [door.health.at(time.time()) for door in doors.every(connection)]
    found = Counter((part, getattr(x, field)) for x in now for part, (field, *_) in _PARTS.items())
    return {(part, up): found[part, up] for part in _PARTS for up in (True, False)}
