"""Decide and TryDoor."""

import hashlib
import logging
import time
from dataclasses import dataclass, replace

import sqlalchemy as sa

from eigengate.recognition.verdicts import Liveness
from eigengate.server import metrics
from eigengate.server.access import frames as camera
from eigengate.server.access.doors import reachable
from eigengate.server.access.frames import Comparison, Frames
from eigengate.server.access.rules import (
    Attempt,
    Mode,
    Reason,
    Rules,
    failures_after,
    judge,
    needs_only_card,
)
from eigengate.server.call import Call
from eigengate.server.errors import (
    Refusal,
    invalid,
    overloaded,
)
from eigengate.store import text
from eigengate.store.errors import Unavailable
from eigengate.store.records import audit, cards, doors, people
from eigengate.store.records.audit import Kind
from eigengate.store.records.cards import Card
from eigengate.store.records.details import card_number
from eigengate.store.records.doors import Door
from eigengate.store.records.people import Person

log = logging.getLogger(__name__)

MAX_FRAMES = 8
# Whoever stood at the door has left by then, even if their reader set no deadline.
LONGEST_SECONDS = 10
# These are given only once the face has been recognized.
_RECOGNIZED = {
    Reason.ALLOWED,
    Reason.SUSPENDED,
    Reason.CONSENT_EXPIRED,
    Reason.NOT_YET_VALID,
    Reason.EXPIRED,
    Reason.WRONG_GROUP,
    Reason.HOLIDAY,
    Reason.OUTSIDE_HOURS,
}


@dataclass(frozen=True)
class Decision:
    """`person` is None unless their face was recognized, or they need only their card."""

    reason: Reason
    person: Person | None
    event_id: int
    liveness: Liveness
    other_faces: int
    given_card: str

    @property
    def card(self) -> str:
        """For a panel. At a face-only door, the card that was given may be anyone's."""
        if not (self.allowed and self.person):
            return ""
        details = self.person.details
        return self.given_card if self.given_card in details.cards else details.card

    @property
    def allowed(self) -> bool:
        return self.reason is Reason.ALLOWED


@dataclass(frozen=True)
class _Request:
    card: str
    id: str
    fingerprint: str
    is_trial: bool


def decide(
    call: Call,
    name: str,
    frames: Frames,
    card: str,
    request_id: str = "",
    *,
    is_trial: bool = False,
) -> Decision:
    """A trial is judged like any attempt, and leaves nothing behind but its event."""
    if (count := len(frames.pictures)) > MAX_FRAMES or not (count or card):
        raise invalid(f"expected 1 to {MAX_FRAMES} frames, or else a card; got {count} frames")
    if frames.depth_only and not set(frames.depth_only) < set(range(count)):
        raise invalid(f"depth_only must name some of the {count} frames, from 0, and not all")
    card, request_id = card_number(card), text.clean(request_id, "the request id")
    # A card's number can be guessed from this, so it is kept only while a retry may come.
    digests = (hashlib.sha256(part).digest() for part in (*frames.pictures, card.encode()))
    fingerprint = hashlib.sha256(b"".join(digests)).hexdigest()
    request = _Request(card, request_id, fingerprint, is_trial)

    # Faces are compared outside the transaction, and again if what they rested on has changed.
    while True:
        with call.services.database.read() as connection:
            door = reachable(call, connection, name)
            known = _card(connection, door, card)
            holder = people.by_key(connection, known.holder_key) if known.holder_key else None
        unseen = Attempt(time.time(), bool(card), holder, Reason.NO_FACE, door.failures)
        seen = _look(call, door, frames, replace(unseen, is_blocked=known.blocked))
        with call.writing() as connection:
            decision = _record(call, connection, door, request, seen)
            # Last, since waiting for the database may have used up the caller's time.
            call.checkpoint()
            if time.monotonic() > call.began + LONGEST_SECONDS:
                raise overloaded()
        if decision and not is_trial:
            if decision.allowed and seen and seen.adopt:
                seen.adopt()
            metrics.DECISIONS.labels(decision.reason).inc()
        if decision:
            return decision


def _card(connection: sa.Connection, door: Door, number: str) -> Card:
    """One with no holder if it is unknown, or if the door ignores cards."""
    numbers = [number] if door.rules["mode"] == Mode.CARD_AND_FACE else []
    unknown = Card(number, None, None, blocked=False)
    return cards.find(connection, door.gallery_id, numbers).get(number, unknown)


def _look(call: Call, door: Door, frames: Frames, unseen: Attempt) -> Comparison | None:
    """What the frames show, unless the answer is the same whatever they show."""
    if judge(Rules.parse(door.rules), unseen) is not Reason.NO_FACE:
        return None
    try:
        return camera.look(call, door, frames, unseen.person)
    except (Refusal, Unavailable):
        raise
    except Exception:
        log.exception("faces not compared", extra={"door": door.name})
        return Comparison(Reason.FAULT)


def _record(
    call: Call,
    connection: sa.Connection,
    looked_at: Door,
    request: _Request,
    seen: Comparison | None,
) -> Decision | None:
    """Decides on the door and the person as they now are. None if `seen` no longer holds."""
    door = reachable(call, connection, looked_at.name, lock=True)
    if (door.gallery_id, door.rules) != (looked_at.gallery_id, looked_at.rules):
        return None
    rules, card = Rules.parse(door.rules), _card(connection, door, request.card)
    key = seen.key if seen and rules.mode is Mode.FACE_ONLY else card.holder_key
    person = people.locked(connection, key) if key else None
    if card.holder_key and person and not card.blocked and card.number not in person.details.cards:
        return None
    if (
        seen
        and person
        and not seen.doubt
        and (person.key != seen.key or person.revision > seen.revision)
    ):
        return None
    doubt = seen.doubt if seen else Reason.NO_FACE
    liveness = seen.liveness if seen else Liveness.NOT_CHECKED
    flags = liveness is Liveness.FAILED, card.blocked
    attempt = Attempt(time.time(), bool(request.card), person, doubt, door.failures, *flags)
    reason = judge(rules, attempt)
    if reason is Reason.NO_FACE and not seen:
        return None

    earlier = audit.of_request(connection, door.name, request.id) if request.id else None
    if earlier:
        # A retry gets the first answer, but no allow and no name that would not be given now.
        first = earlier[0]
        same = person if person and person.key == (first.holder_key or first.person_key) else None
        still_allowed = same is not None and reason is Reason.ALLOWED
        if _is_retry(*earlier, request.fingerprint) and (still_allowed or not first.allowed):
            outcome = first.id, first.liveness, first.other_faces
            return _decision(Reason(first.reason or ""), same, request.card, *outcome)
        reason = Reason.REQUEST_ID_REUSED
    if liveness is not Liveness.NOT_CHECKED and not door.needs_model:
        doors.require_model(connection, door)
    alarm = None if request.is_trial else _count(connection, door, rules, attempt, reason)
    where = {"gallery": door.gallery, "door": door.name}
    event_id = call.record(
        connection,
        Kind.TRIAL if request.is_trial else Kind.DECISION,
        None,
        **where,
        person_key=seen.key if seen and not needs_only_card(rules, person) else None,
        holder_key=card.holder_key,
        liveness=liveness.value,
        other_faces=seen and seen.other_faces,
        # Whatever looks for an allow, be it attendance or a program at a door, passes a trial by.
        allowed=None if request.is_trial else reason is Reason.ALLOWED,
        reason=reason.value,
        score=seen.score if seen else None,
        threshold=seen.threshold if seen else None,
        model=seen.model if seen else None,
        request_id=request.id if request.id and not earlier else None,
        fingerprint=request.fingerprint if request.id and not earlier else None,
    )
    recorded = [event_id]
    if alarm:
        whose = card.holder_key if "cause" in alarm else None
        raised = call.record(connection, Kind.ALARM, alarm, holder_key=whose, **where)
        recorded += [raised] if whose else []
    if person and card.holder_key:
        for one in recorded:
            audit.add_card(connection, one, person.key, card.number)
    others = seen.other_faces if seen else 0
    return _decision(reason, person, request.card, event_id, liveness, others)


def _decision(
    reason: Reason,
    person: Person | None,
    card: str,
    event_id: int,
    liveness: str | None,
    other_faces: int | None,
) -> Decision:
    named, checked = person if reason in _RECOGNIZED else None, liveness or Liveness.NOT_CHECKED
    return Decision(reason, named, event_id, Liveness(checked), other_faces or 0, card)


def _is_retry(event: audit.Event, first: str | None, again: str) -> bool:
    return first == again and abs(time.time() - event.time) <= audit.RETRY_SECONDS


def _count(
    connection: sa.Connection, door: Door, rules: Rules, attempt: Attempt, reason: Reason
) -> dict[str, object] | None:
    """Counts a failure, and returns the detail of the alarm that it raises, if any."""
    of_door, of_card = failures_after(rules, attempt, reason)
    alarm: dict[str, object] = {"cause": "blocked_card"} if attempt.is_blocked else {}
    if of_door != door.failures:
        doors.set_failures(connection, door, of_door)
        if of_door.count and not of_door.count % rules.door_failures:
            alarm = {"failures": of_door.count}
    if attempt.person and of_card != attempt.person.failures:
        people.set_failures(connection, attempt.person, of_card)
        if of_card.count >= rules.card_failures:
            alarm = {"cause": "card_locked_out", "failures": of_card.count}
    return {**alarm, "last": reason.value} if alarm else None
