"""Doors, their rules and their decisions."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from enum import StrEnum, auto
from typing import TypedDict

from eigengate.client.results._recognition import Liveness


class DoorMode(StrEnum):
    """What a door asks for."""

    CARD_AND_FACE = auto()
    FACE_ONLY = auto()


class LivenessRule(StrEnum):
    """When a door checks that a face is live. `AUTO` is refused where it cannot be checked."""

    AUTO = auto()
    REQUIRED = auto()
    OFF = auto()


class OfflineRule(StrEnum):
    """What a door's reader does while the server is out of reach."""

    STAY_SHUT = auto()
    PASS_CARDS = auto()


class ReaderState(StrEnum):
    """Whether a door's reader keeps in touch."""

    ONLINE = auto()
    OFFLINE = auto()


class Weekday(StrEnum):
    """A day of the week."""

    MONDAY = auto()
    TUESDAY = auto()
    WEDNESDAY = auto()
    THURSDAY = auto()
    FRIDAY = auto()
    SATURDAY = auto()
    SUNDAY = auto()


class DecisionReason(StrEnum):
    """Why a door allowed or denied. `OTHER` stands for a reason newer than this SDK."""

    ALLOWED = auto()
    REQUEST_ID_REUSED = auto()
    LOCKDOWN = auto()
    DOOR_LOCKED_OUT = auto()
    CARD_REQUIRED = auto()
    UNKNOWN_CARD = auto()
    CARD_LOCKED_OUT = auto()
    FAULT = auto()
    UNREADABLE = auto()
    NO_FACE = auto()
    POOR_QUALITY = auto()
    CARD_MISMATCH = auto()
    UNKNOWN_FACE = auto()
    CONSENT_EXPIRED = auto()
    NOT_YET_VALID = auto()
    EXPIRED = auto()
    WRONG_GROUP = auto()
    HOLIDAY = auto()
    OUTSIDE_HOURS = auto()
    NOT_LIVE = auto()
    BLOCKED_CARD = auto()
    SUSPENDED = auto()
    NOT_ENROLLED = auto()
    TURN_HEAD = auto()
    LATE_FRAMES = auto()
    OTHER = auto()


@dataclass(frozen=True, slots=True)
class Window:
    """Weekly hours as "HH:MM". An `end` before the `start` is on the next day.

    With `groups`, they are the hours of those groups alone.
    """

    days: Sequence[Weekday | str]
    start: str
    end: str
    groups: Sequence[str] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class DoorRules:
    """Whom a door admits, and when. With no `groups`, it admits nobody unless `everyone` is set."""

    mode: DoorMode
    groups: list[str]
    everyone: bool
    time_zone: str | None
    windows: list[Window]
    holidays: list[date]
    lockdown: bool
    card_failures: int
    door_failures: int
    lockout_seconds: int
    liveness: LivenessRule = LivenessRule.AUTO
    false_accept_rate: float | None = None
    offline: OfflineRule = OfflineRule.STAY_SHUT
    skip_depth: bool = False


class RulesOptions(TypedDict, total=False):
    """The fields of `DoorRules` as keywords. None restores the default."""

    mode: DoorMode | str | None
    groups: Iterable[str] | None
    everyone: bool | None
    time_zone: str | None
    windows: Window | Iterable[Window] | None
    holidays: date | Iterable[date | str] | None
    lockdown: bool | None
    card_failures: int | None
    door_failures: int | None
    lockout_seconds: int | None
    liveness: LivenessRule | str | None
    false_accept_rate: float | None
    offline: OfflineRule | str | None
    skip_depth: bool | None


@dataclass(frozen=True, slots=True)
class DoorInfo:
    """A door at one moment. `locked_until` is the end of its lockout, if it has one.

    `reader` is None if it never had one. A part is None if it has none, or nothing is known of it.
    """

    name: str
    gallery: str
    rules: DoorRules
    locked_until: datetime | None
    create_time: datetime
    camera_up: bool | None = None
    version: str = ""
    lockdowns: list[str] = field(default_factory=list)
    reader: ReaderState | None = None
    card_reader_up: bool | None = None
    panel_up: bool | None = None
    tampered: bool = False
    checks_liveness: bool = False


@dataclass(frozen=True, slots=True)
class DoorHealth:
    """Which parts of a door work, as its reader reports. None is for one that it cannot judge."""

    camera_up: bool | None = None
    card_reader_up: bool | None = None
    panel_up: bool | None = None
    tampered: bool = False


@dataclass(frozen=True, slots=True)
class OfflineAttempt:
    """A card that came while the server was out of reach, and whether it went to the panel."""

    attempt_id: str
    card: str
    seconds_ago: float
    passed: bool


@dataclass(frozen=True, slots=True)
class OfflineRules:
    """What a reader must remember for an outage."""

    offline: OfflineRule = OfflineRule.STAY_SHUT
    lockdown: bool = False


@dataclass(frozen=True, slots=True)
class Lockdown:
    """A lockdown of some doors, which `Client.end_lockdown` ends by its id."""

    lockdown_id: str
    doors: list[str]


@dataclass(frozen=True, slots=True)
class Decision:
    """A door's answer, which is true only if `allowed`. `card` is None in a denial."""

    allowed: bool
    reason: DecisionReason
    person_id: str | None
    display_name: str | None
    card: str | None
    event_id: int
    liveness: Liveness = Liveness.NOT_CHECKED
    other_faces: int = 0

    def __bool__(self) -> bool:
        return self.allowed
