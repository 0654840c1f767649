"""The events that call for an operator, and how far each door's have been acknowledged."""

from collections.abc import Collection
from dataclasses import dataclass

import sqlalchemy as sa

from eigengate.store.records.audit import Event, Kind
from eigengate.store.tables import doors, events

_FAULTS = Kind.READER_OFFLINE, Kind.CAMERA_DOWN, Kind.CARD_READER_DOWN, Kind.PANEL_DOWN
_OF_RULES = Kind.DOOR_CREATED, Kind.DOOR_UPDATED
KINDS = Kind.ALARM, *_FAULTS, *_OF_RULES


@dataclass(frozen=True)
class Raised:
    """The latest of `count` events of one kind at a door."""

    door: str
    kind: Kind
    event_id: int
    count: int


def unacknowledged(connection: sa.Connection, names: Collection[str]) -> list[Raised]:
    """Newest first. Their causes may have ended."""
    latest = sa.func.max(events.c.id)
    marks = {kind.value: doors.c.acknowledged[kind.value].as_float() for kind in KINDS}
    query = (
        sa.select(events.c.door, events.c.kind, latest, sa.func.count())
        .join_from(events, doors, events.c.door == doors.c.name)
        .where(events.c.kind.in_(KINDS), doors.c.name.in_(names))
        .where(events.c.kind.not_in(_OF_RULES) | events.c.detail.contains('"lockdown": true'))
        # An earlier door of this name leaves it none.
        .where(events.c.time >= doors.c.created_at)
        .where(events.c.id > sa.func.coalesce(sa.case(marks, value=events.c.kind), 0))
        .group_by(events.c.door, events.c.kind)
        .order_by(latest.desc())
    )
    return [Raised(door, Kind(kind), *rest) for door, kind, *rest in connection.execute(query)]


def acknowledge(connection: sa.Connection, event: Event) -> None:
    named = doors.c.name == event.door
    marks = connection.scalar(sa.select(doors.c.acknowledged).where(named).with_for_update()) or {}
    marks[event.kind] = max(marks.get(event.kind, 0), event.id)
    connection.execute(doors.update().where(named).values(acknowledged=marks))
