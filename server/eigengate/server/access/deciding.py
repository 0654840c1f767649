"""Decide."""

import hashlib
import logging
import time
from collections.abc import Sequence
from dataclasses import dataclass

import sqlalchemy as sa

from eigengate.server import metrics
from eigengate.server.access import frames as camera
from eigengate.server.access.doors import reachable
from eigengate.server.access.frames import Seen
from eigengate.server.access.rules import Attempt, Mode, Reason, Rules, failures_after, judge
from eigengate.server.call import Call
from eigengate.server.errors import (
    Refusal,
    invalid,
)
from eigengate.store import text
from eigengate.store.errors import Unavailable
from eigengate.store.records import audit, doors, people
from eigengate.store.records.audit import Kind
from eigengate.store.records.details import card_number
from eigengate.store.records.doors import Door
from eigengate.store.records.people import Person

log = logging.getLogger(__name__)

MAX_FRAMES = 8
_RETRY_SECONDS = 60
# These are given only once the face has been recognized.
_RECOGNIZED = {
    Reason.ALLOWED,
    Reason.CONSENT_EXPIRED,
    Reason.NOT_YET_VALID,
    Reason.EXPIRED,
    Reason.WRONG_GROUP,
    Reason.HOLIDAY,
    Reason.OUTSIDE_HOURS,
}


@dataclass(frozen=True)
class Decision:
    """`person` is None unless their face was recognized."""

    reason: Reason
    person: Person | None
    event_id: int

    @property
    def allowed(self) -> bool:
        return self.reason is Reason.ALLOWED


def decide(call: Call, name: str, frames: Sequence[bytes], card: str, request_id: str) -> Decision:
    if not 1 <= len(frames) <= MAX_FRAMES:
        raise invalid(f"expected 1 to {MAX_FRAMES} frames, got {len(frames)}")
    card, request_id = card_number(card), text.clean(request_id, "the request id")
    # The frames come first and hide the card number, which is short enough to guess from a hash.
    digests = (hashlib.sha256(part).digest() for part in (*frames, card.encode()))
    fingerprint = hashlib.sha256(b"".join(digests)).hexdigest()

    # Faces are compared outside the transaction, which then reads everything else again.
    with call.services.database.read() as connection:
        looked_at = reachable(call, connection, name)
    seen, key = _look(call, looked_at, frames, card)
    call.checkpoint()

    with call.services.database.write() as connection:
        door = reachable(call, connection, name, lock=True)
        earlier = audit.of_request(connection, door.name, request_id) if request_id else None
        rules = Rules.parse(door.rules)
        person = people.locked(connection, key) if key else None
        if rules.mode is Mode.CARD_AND_FACE and person and person.details.card != card:
            person = None
        unchanged = (door.gallery_id, rules.mode) == (looked_at.gallery_id, looked_at.rules["mode"])
        doubt = seen.doubt if unchanged else Reason.FAULT
        attempt = Attempt(time.time(), bool(card), person, doubt, door.failures)
        reason = judge(rules, attempt)
        if earlier:
            # A retry gets the first answer, but no allow that would not be given now.
            if _is_retry(*earlier, fingerprint) and (
                reason is Reason.ALLOWED or not earlier[0].allowed
            ):
                return _decision(Reason(earlier[0].reason or ""), person, earlier[0].id)
            reason = Reason.REQUEST_ID_REUSED
        _count(connection, door, rules, attempt, reason)
        event_id = call.record(
            connection,
            Kind.DECISION,
            gallery=door.gallery,
            door=door.name,
            person_key=person.key if person else None,
            allowed=reason is Reason.ALLOWED,
            reason=reason.value,
            score=seen.score,
            model=seen.model,
            request_id=request_id if request_id and not earlier else None,
            fingerprint=fingerprint,
        )
    metrics.DECISIONS.labels(reason).inc()
    if reason is Reason.ALLOWED and seen.adopt:
        seen.adopt()
    return _decision(reason, person, event_id)


def _decision(reason: Reason, person: Person | None, event_id: int) -> Decision:
    return Decision(reason, person if reason in _RECOGNIZED else None, event_id)


def _look(call: Call, door: Door, frames: Sequence[bytes], card: str) -> tuple[Seen, int | None]:
    """What the frames show, and the key of the person whom the attempt is about."""
    holder = None
    if door.rules["mode"] == Mode.CARD_AND_FACE:
        with call.services.database.read() as connection:
            holders = people.having(connection, door.gallery_id, "card", [card])
        if not holders:
            return Seen(Reason.UNKNOWN_FACE), None
        (holder,) = holders
    try:
        seen = camera.look(call, door.gallery, frames, holder)
    except (Refusal, Unavailable):
        raise
    except Exception:
        log.exception("faces not compared", extra={"door": door.name})
        seen = Seen(Reason.FAULT)
    return seen, holder.key if holder else seen.key


def _is_retry(event: audit.Event, first: str, again: str) -> bool:
    return first == again and time.time() <= event.time + _RETRY_SECONDS


def _count(
    connection: sa.Connection, door: Door, rules: Rules, attempt: Attempt, reason: Reason
) -> None:
    of_door, of_card = failures_after(rules, attempt, reason)
    if of_door != door.failures:
        doors.set_failures(connection, door, of_door)
    if attempt.person and of_card != attempt.person.failures:
        people.set_failures(connection, attempt.person, of_card)
