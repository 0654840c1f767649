"""What needs an operator now: alarms, lockdowns, and parts of doors that are down."""

import time
from dataclasses import dataclass

from eigengate.server.call import Call
from eigengate.server.errors import invalid
from eigengate.store.records import audit, doors, incidents
from eigengate.store.records.audit import Event, Kind
from eigengate.store.records.doors import Door


@dataclass(frozen=True)
class Incident:
    event: Event
    count: int


def current(call: Call) -> list[Incident]:
    with call.services.database.read() as connection:
        seen = {door.name: door for door in doors.every(connection) if _is_seen(call, door)}
        raised = [
            x for x in incidents.unacknowledged(connection, seen) if _lasts(x.kind, seen[x.door])
        ]
        events = audit.having_ids(connection, [one.event_id for one in raised])
    return [Incident(events[one.event_id], one.count) for one in raised]


def acknowledge(call: Call, event_id: int) -> None:
    """That event, and the earlier ones of its kind at its door."""
    with call.writing() as connection:
        event = audit.having_ids(connection, [event_id]).get(event_id)
        seen = {door.name: door for door in doors.every(connection) if _is_seen(call, door)}
        if not (event and event.kind in incidents.KINDS and (door := seen.get(event.door or ""))):
            raise invalid(f"this key sees no incident with the event id {event_id}")
        incidents.acknowledge(connection, event)
        where = {"gallery": door.gallery, "door": door.name}
        call.record(
            connection, Kind.ACKNOWLEDGED, {"event_id": event_id, "kind": event.kind}, **where
        )


def _is_seen(call: Call, door: Door) -> bool:
    key = call.key
    return door.gallery in (key.galleries or {door.gallery}) and door.name in (
        key.doors or {door.name}
    )


def _lasts(kind: Kind, door: Door) -> bool:
    health = door.health.at(time.time())
    parts = {
        Kind.READER_OFFLINE: health.reader_online,
        Kind.CAMERA_DOWN: health.camera_up,
        Kind.CARD_READER_DOWN: health.card_reader_up,
        Kind.PANEL_DOWN: health.panel_up,
    }
    if kind in parts:
        return parts[kind] is False
    return kind is Kind.ALARM or bool(door.rules["lockdown"] or door.rules.get("lockdowns"))
