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

SILENCE_SECONDS = 20


@dataclass(frozen=True)
class Health:
    """What a door's reader last reported. None is for a part that it lacks or cannot judge."""

    reader_online: bool | None = None
    camera_up: bool | None = None
    card_reader_up: bool | None = None
    panel_up: bool | None = None
    tampered: bool = False
    reported_at: float | None = None

    def at(self, now: float) -> "Health":
        """Nothing is known of the parts of a reader that has fallen silent."""
        if self.reader_online and abs(now - (self.reported_at or 0)) > SILENCE_SECONDS:
            return Health(False, tampered=self.tampered, reported_at=self.reported_at)
        return self


@dataclass(frozen=True)
class Door:
    """One that `needs_model` admits no face without the liveness model, unless its rule is off."""

    name: str
    gallery: str
    gallery_id: str
    rules: Mapping[str, Any]
    failures: Failures
    created_at: float
    health: Health
    needs_model: bool


_DOORS = sa.select(table, galleries.c.name.label("gallery")).join(galleries)
_BY_NAME = _DOORS.where(table.c.name == sa.bindparam("door"))
_LOCKING = _BY_NAME.with_for_update(of=table)
_UPDATE = table.update().where(table.c.name == sa.bindparam("door"))


def _record(row: Row) -> Door:
    health = Health(*(getattr(row, field) for field in Health.__dataclass_fields__))
    state = Failures.of(row), row.created_at, health, row.needs_model
    return Door(row.name, row.gallery, row.gallery_id, row.rules, *state)


def normalized(name: str) -> str:
    return text.name(name, "the door's name")


def create(
    connection: sa.Connection, name: str, gallery: Gallery, rules: Mapping[str, Any]
) -> Door:
    values = {"gallery_id": gallery.id, "rules": rules, "created_at": time.time()}
    try:
        connection.execute(table.insert().values(name=normalized(name), needs_model=True, **values))
    except sa.exc.IntegrityError:
        raise Conflict("DOOR_EXISTS", f"a door named {name!r} exists already") from None
    return get(connection, name)


def get(connection: sa.Connection, name: str, *, lock: bool = False) -> Door:
    wanted = {"door": normalized(name)}
    if row := connection.execute(_LOCKING if lock else _BY_NAME, wanted).first():
        return _record(row)
    raise NotFound("DOOR_NOT_FOUND", f"there is no door named {name!r}")


def page(
    connection: sa.Connection,
    wanted: paging.Paging,
    only: Collection[str] = (),
    names: Collection[str] = (),
) -> paging.Page[Door]:
    """Of `only` those galleries and with those `names`, unless they are empty."""
    query = _DOORS.where(galleries.c.name.in_(only)) if only else _DOORS
    query = query.where(table.c.name.in_(names)) if names else query
    return paging.fetch(connection, query, table.c.name, wanted, _record)


def locked(connection: sa.Connection, only: Collection[str] = ()) -> list[Door]:
    """Every door of `page`, held until the transaction ends."""
    query = _DOORS.where(galleries.c.name.in_(only)) if only else _DOORS
    rows = connection.execute(query.order_by(table.c.name).with_for_update(of=table))
    return [_record(row) for row in rows]


def every(connection: sa.Connection) -> list[Door]:
    return [_record(row) for row in connection.execute(_DOORS)]


def silent(connection: sa.Connection, *, lock: bool) -> list[Door]:
    """Those whose readers are on record as online, and have not reported for too long."""
    is_silent = sa.func.abs(table.c.reported_at - time.time()) > SILENCE_SECONDS
    query = _DOORS.where(table.c.reader_online, is_silent).order_by(table.c.name)
    rows = connection.execute(query.with_for_update(of=table) if lock else query)
    return [_record(row) for row in rows]


def set_rules(connection: sa.Connection, door: Door, rules: Mapping[str, Any]) -> None:
    connection.execute(_UPDATE, {"door": door.name, "rules": rules, **Failures().columns()})


def set_failures(connection: sa.Connection, door: Door, failures: Failures) -> None:
    connection.execute(_UPDATE, {"door": door.name, **failures.columns()})


def set_health(connection: sa.Connection, door: Door, health: Health) -> None:
    connection.execute(_UPDATE, {"door": door.name, **vars(health)})


def require_model(connection: sa.Connection, door: Door) -> None:
    connection.execute(_UPDATE, {"door": door.name, "needs_model": True})


def delete(connection: sa.Connection, door: Door) -> None:
    connection.execute(table.delete().where(table.c.name == door.name))
