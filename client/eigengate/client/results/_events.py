"""The audit trail, and the webhooks that follow it."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date, datetime
from enum import StrEnum, auto
from typing import TypedDict

from eigengate.client.results._doors import DecisionReason
from eigengate.client.results._recognition import Liveness


class EventKind(StrEnum):
    """What happened. `OTHER` stands for a kind newer than this SDK."""

    DECISION = auto()
    ENROLLED = auto()
    FACE_ADOPTED = auto()
    FACES_DELETED = auto()
    PERSON_CREATED = auto()
    PERSON_UPDATED = auto()
    PERSON_DELETED = auto()
    GALLERY_CREATED = auto()
    GALLERY_TRAINED = auto()
    GALLERY_DELETED = auto()
    DOOR_CREATED = auto()
    DOOR_UPDATED = auto()
    DOOR_DELETED = auto()
    KEY_CREATED = auto()
    KEY_REVOKED = auto()
    WEBHOOK_CREATED = auto()
    WEBHOOK_DELETED = auto()
    ALARM = auto()
    CAMERA_DOWN = auto()
    CAMERA_UP = auto()
    PEOPLE_MERGED = auto()
    PERSON_RENAMED = auto()
    PERSON_EXPORTED = auto()
    DUPLICATES_SOUGHT = auto()
    TRIAL = auto()
    CARD_BLOCKED = auto()
    CARD_UNBLOCKED = auto()
    CONSENT_WITHDRAWN = auto()
    PEOPLE_DISTINGUISHED = auto()
    READER_OFFLINE = auto()
    READER_ONLINE = auto()
    CARD_READER_DOWN = auto()
    CARD_READER_UP = auto()
    PANEL_DOWN = auto()
    PANEL_UP = auto()
    OFFLINE_ATTEMPT = auto()
    RESTORED = auto()
    SEALING_KEY_ROTATED = auto()
    SIGNED_IN = auto()
    FACES_VIEWED = auto()
    EVENTS_EXPORTED = auto()
    MODEL_DRAWN = auto()
    INVITED = auto()
    INVITATION_ACCEPTED = auto()
    INVITATION_DECLINED = auto()
    INVITATION_APPROVED = auto()
    INVITATION_CANCELLED = auto()
    VERIFIED = auto()
    IDENTIFIED = auto()
    ACKNOWLEDGED = auto()
    WEBHOOK_TESTED = auto()
    OTHER = auto()


@dataclass(frozen=True, slots=True)
class Event:
    """One entry of the audit trail. Only a decision has `allowed`; a trial has just its `reason`.

    `person_number` still stands for a person once they are erased, and `detail` is JSON. In a
    decision, the person is whoever was recognized, and the holder is the card's.
    """

    event_id: int
    time: datetime
    kind: EventKind
    key_id: str | None
    gallery: str | None
    door: str | None
    person_id: str | None
    person_number: int | None
    allowed: bool | None
    reason: DecisionReason | None
    score: float | None
    model: str | None
    detail: str | None
    holder_id: str | None = None
    holder_number: int | None = None
    liveness: Liveness | None = None
    other_faces: int | None = None
    display_name: str | None = None
    holder_display_name: str | None = None
    key_name: str | None = None
    face_compared: bool | None = None
    operator: str | None = None
    subject_ids: list[str] = field(default_factory=list)
    threshold: float | None = None
    card: str | None = None


@dataclass(frozen=True, slots=True)
class Attendance:
    """One person's entries on one day. An erased person has only their `person_number`."""

    day: date
    gallery: str
    person_id: str | None
    display_name: str | None
    person_number: int
    first_entry: datetime
    last_entry: datetime
    entries: int


class EventFilter(TypedDict, total=False):
    """Which events are wanted, as keywords. One that is left out or None keeps all."""

    kinds: Iterable[EventKind | str] | None
    gallery: str | None
    door: str | None
    person_id: str | None
    person_search: str | None
    allowed: bool | None
    since: datetime | date | None
    until: datetime | date | None


@dataclass(frozen=True, slots=True)
class Webhook:
    """A receiver of events, which has those up to `cursor`. Empty `kinds` means all but trials."""

    webhook_id: str
    url: str
    kinds: list[EventKind]
    gallery: str | None
    cursor: int
    last_error: str | None
    create_time: datetime


@dataclass(frozen=True, slots=True)
class NewWebhook:
    """A webhook with the secret that signs its deliveries, which is not shown again."""

    webhook: Webhook
    secret: str = field(repr=False)
