"""Doors. Their rules are stored as the plain values that `server.access` gives."""

import time
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from eigengate.store import paging, text
from eigengate.store.database import Row
from eigengate.store.errors import Conflict, NotFound
from eigengate.store.records.failures import Failures
from eigengate.store.records.galleries import Gallery
from eigengate.store.tables import doors as table
from eigengate.store.tables import galleries


@dataclass(frozen=True)
class Door:
    name: str
    gallery: str
    gallery_id: str
    rules: Mapping[str, Any]
    failures: Failures
    created_at: float
    camera_up: bool | None


_DOORS = sa.select(table, galleries.c.name.label("gallery")).join(galleries)
_BY_NAME = _DOORS.where(table.c.name == sa.bindparam("door"))
_LOCKING = _BY_NAME.with_for_update(of=table)
_UPDATE = table.update().where(table.c.name == sa.bindparam("door"))


def _record(row: Row) -> Door:
    state = Failures.of(row), row.created_at, row.camera_up
    return Door(row.name, row.gallery, row.gallery_id, row.rules, *state)


def normalized(name: str) -> str:
    return text.name(name, "the door's name")


def create(
    connection: sa.Connection, name: str, gallery: Gallery, rules: Mapping[str, Any]
) -> Door:
    values = {"gallery_id": gallery.id, "rules": rules, "created_at": time.time()}
    try:
        connection.execute(table.insert().values(name=normalized(name), **values))
    except sa.exc.IntegrityError:
        raise Conflict("DOOR_EXISTS", f"a door named {name!r} exists already") from None
    return get(connection, name)


def get(connection: sa.Connection, name: str, *, lock: bool = False) -> Door:
    for spelling in text.spellings(name, "the door's name"):
        if row := connection.execute(_LOCKING if lock else _BY_NAME, {"door": spelling}).first():
            return _record(row)
    raise NotFound("DOOR_NOT_FOUND", f"there is no door named {name!r}")


def page(
    connection: sa.Connection, wanted: paging.Paging, only: Collection[str] = ()
) -> paging.Page[Door]:
    """`only` names the galleries whose doors are wanted."""
    query = _DOORS.where(galleries.c.name.in_(only)) if only else _DOORS
    return paging.fetch(connection, query, table.c.name, wanted, _record)


def locked(connection: sa.Connection, only: Collection[str] = ()) -> list[Door]:
    """Every door of `page`, held until the transaction ends."""
    query = _DOORS.where(galleries.c.name.in_(only)) if only else _DOORS
    rows = connection.execute(query.order_by(table.c.name).with_for_update(of=table))
    return [_record(row) for row in rows]


def set_rules(connection: sa.Connection, door: Door, rules: Mapping[str, Any]) -> None:
    connection.execute(_UPDATE, {"door": door.name, "rules": rules, **Failures().columns()})


def set_failures(connection: sa.Connection, door: Door, failures: Failures) -> None:
    connection.execute(_UPDATE, {"door": door.name, **failures.columns()})


def set_camera(connection: sa.Connection, door: Door, up: bool) -> None:
    connection.execute(_UPDATE, {"door": door.name, "camera_up": up})


def delete(connection: sa.Connection, door: Door) -> None:
    connection.execute(table.delete().where(table.c.name == door.name))
