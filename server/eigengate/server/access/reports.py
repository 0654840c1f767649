"""What a door's reader tells the server: the state of its parts, and what happened meanwhile."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

import sqlalchemy as sa

from eigengate.server.access.doors import reachable
from eigengate.server.call import Call
from eigengate.server.errors import invalid
from eigengate.store import text
from eigengate.store.errors import InvalidText
from eigengate.store.records import audit, cards, health
from eigengate.store.records.details import card_number
from eigengate.store.records.doors import SILENCE_SECONDS, Door, Health

_MOST_ATTEMPTS = 100


@dataclass(frozen=True)
class OfflineAttempt:
    """The fields are those of the protocol's message."""

    attempt_id: str
    card: str
    seconds_ago: float
    passed: bool


def report(call: Call, name: str, given: Health, attempts: Sequence[OfflineAttempt]) -> Door:
    if len(attempts) > _MOST_ATTEMPTS:
        raise invalid(f"a report holds at most {_MOST_ATTEMPTS} attempts; got {len(attempts)}")
    if not all(one.attempt_id and math.isfinite(one.seconds_ago) for one in attempts):
        raise invalid("each attempt needs an attempt_id, and a finite seconds_ago")
    with call.services.database.read() as connection:
        door, now = reachable(call, connection, name), time.time()
    # Most reports say nothing new, and need not all be written.
    is_recent = abs(now - (door.health.reported_at or 0)) < SILENCE_SECONDS / 4
    if is_recent and not attempts and replace(door.health, reported_at=None) == given:
        return door
    with call.writing() as connection:
        door = health.settled(connection, reachable(call, connection, name, lock=True))
        for attempt in attempts:
            _record(call, connection, door, attempt)
        return health.change(connection, door, replace(given, reported_at=now), call.key.id)


def report_camera(call: Call, name: str, up: bool) -> None:
    with call.writing() as connection:
        door = health.settled(connection, reachable(call, connection, name, lock=True))
        health.change(connection, door, replace(door.health, camera_up=up), call.key.id)


def _record(call: Call, connection: sa.Connection, door: Door, attempt: OfflineAttempt) -> None:
    """No card's text is refused, or it would hold up all the attempts behind it."""
    request_id = f"offline {text.clean(attempt.attempt_id, 'the attempt id')}"
    if audit.of_request(connection, door.name, request_id):
        return
    try:
        number = card_number(attempt.card)
    except InvalidText:
        number = ""
    card = cards.find(connection, door.gallery_id, [number]).get(number)
    columns = {
        "time": max(time.time() - max(attempt.seconds_ago, 0), door.created_at),
        "gallery": door.gallery,
        "door": door.name,
        "holder_key": card and card.holder_key,
    }
    detail = {"passed": attempt.passed}
    call.record(connection, audit.Kind.OFFLINE_ATTEMPT, detail, request_id=request_id, **columns)
    if card and card.blocked:
        call.record(connection, audit.Kind.ALARM, {"cause": "blocked_card", **detail}, **columns)
