"""Whom a door admits. `judge` is the whole policy, and touches nothing but its arguments."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from enum import StrEnum, auto
from typing import Any, Self
from zoneinfo import ZoneInfo

from eigengate.recognition.settings import checked_rate
from eigengate.server.access import schedule
from eigengate.server.access.schedule import InvalidRules, Weekday, Window
from eigengate.store.records.details import Details
from eigengate.store.records.failures import Failures
from eigengate.store.records.people import Person


class Mode(StrEnum):
    CARD_AND_FACE = auto()
    FACE_ONLY = auto()


class LivenessRule(StrEnum):
    AUTO = auto()
    REQUIRED = auto()
    OFF = auto()


class OfflineRule(StrEnum):
    STAY_SHUT = auto()
    PASS_CARDS = auto()


class Reason(StrEnum):
    """doors.proto explains each."""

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


@dataclass(frozen=True)
class Rules:
    """The fields are those of the protocol's `DoorRules`, and its `Door.lockdowns`."""

    mode: Mode = Mode.CARD_AND_FACE
    groups: tuple[str, ...] = ()
    everyone: bool = False
    time_zone: str = ""
    windows: tuple[Window, ...] = ()
    holidays: tuple[str, ...] = ()
    lockdown: bool = False
    card_failures: int = 5
    door_failures: int = 20
    lockout_seconds: int = 60
    liveness: LivenessRule = LivenessRule.AUTO
    false_accept_rate: float = 0.0
    lockdowns: tuple[str, ...] = ()
    offline: OfflineRule = OfflineRule.STAY_SHUT
    skip_depth: bool = False

    @classmethod
    def parse(cls, plain: Mapping[str, Any]) -> Self:
        """The inverse of `dataclasses.asdict` after a trip through JSON."""
        windows = (
            Window(tuple(map(Weekday, x["days"])), x["start"], x["end"], tuple(x.get("groups", ())))
            for x in plain["windows"]
        )
        lists = {name: tuple(plain.get(name, ())) for name in ("groups", "holidays", "lockdowns")}
        enums = {
            "mode": Mode(plain["mode"]),
            "liveness": LivenessRule(plain.get("liveness", "auto")),
            "offline": OfflineRule(plain.get("offline", "stay_shut")),
        }
        return cls(**{**plain, **lists, **enums, "windows": tuple(windows)})

    @property
    def is_locked_down(self) -> bool:
        return self.lockdown or bool(self.lockdowns)

    def checks_liveness(self, *, needs_model: bool, has_model: bool) -> bool:
        """Only a door from before `needs_model` can be left unchecked for want of the model."""
        if self.liveness is LivenessRule.AUTO:
            return needs_model or has_model
        return self.liveness is LivenessRule.REQUIRED

    def check(self) -> None:
        if self.everyone and self.groups:
            raise InvalidRules("a door admits either some groups or everyone, not both")
        if len(self.windows) > 100 or len(self.holidays) > 1000:
            raise InvalidRules("a door has at most 100 windows and 1,000 holidays")
        if self.time_zone:
            schedule.check_zone(self.time_zone)
        elif self.windows or self.holidays:
            raise InvalidRules("windows and holidays need a time_zone, such as 'Europe/Paris'")
        for day in self.holidays:
            schedule.check_date(day)
        if self.false_accept_rate:
            checked_rate(self.false_accept_rate)
        if min(self.card_failures, self.door_failures, self.lockout_seconds) < 1:
            raise InvalidRules("card_failures, door_failures and lockout_seconds must be positive")


def _is_reached(failures: Failures, limit: int, now: float) -> bool:
    return failures.at(now).count >= limit


def is_door_locked_out(rules: Rules, failures: Failures, now: float) -> bool:
    """A door that asks for a card never is, or any stranger could keep the staff out."""
    return rules.mode is Mode.FACE_ONLY and _is_reached(failures, rules.door_failures, now)


@dataclass(frozen=True)
class Attempt:
    """What is known when someone stands at a door.

    person: the card's holder, or at a face-only door whoever was recognized.
    doubt: why the frames do not show that person; None if they do.
    is_attack: whether they seem to show a print or a screen.
    is_blocked: whether their card is.
    """

    now: float
    has_card: bool
    person: Person | None
    doubt: Reason | None
    door_failures: Failures
    is_attack: bool = False
    is_blocked: bool = False


def needs_only_card(rules: Rules, person: Person | None) -> bool:
    return rules.mode is Mode.CARD_AND_FACE and person is not None and person.details.card_only


def judge(rules: Rules, attempt: Attempt) -> Reason:
    now, person = attempt.now, attempt.person
    if rules.is_locked_down:
        return Reason.LOCKDOWN
    if is_door_locked_out(rules, attempt.door_failures, now):
        return Reason.DOOR_LOCKED_OUT
    if rules.mode is Mode.CARD_AND_FACE:
        if not attempt.has_card:
            return Reason.CARD_REQUIRED
        if attempt.is_blocked:
            return Reason.BLOCKED_CARD
        if person is None:
            return Reason.UNKNOWN_CARD
        if not (person.faces or person.details.card_only):
            return Reason.NOT_ENROLLED
        if _is_reached(person.failures, rules.card_failures, now):
            return Reason.CARD_LOCKED_OUT
    if person is None or (attempt.doubt and not needs_only_card(rules, person)):
        return attempt.doubt or Reason.UNKNOWN_FACE
    return _personal(rules, person.details, now) or _hours(rules, person.details, now)


def admits(rules: Rules, person: Person, now: float) -> bool:
    """Whether someone may pass with their own card and face, at some hour, lockdowns aside."""
    details = person.details
    lacks_card = rules.mode is Mode.CARD_AND_FACE and not details.cards
    lacks_face = not (person.faces or details.card_only)
    has_hours = _windows(rules, details)
    return bool(has_hours) and not (lacks_card or lacks_face or _personal(rules, details, now))


def _personal(rules: Rules, details: Details, now: float) -> Reason | None:
    if details.suspended:
        return Reason.SUSPENDED
    if details.card_only and rules.mode is Mode.FACE_ONLY:
        return Reason.CARD_REQUIRED
    if details.consent_until is not None and now >= details.consent_until:
        return Reason.CONSENT_EXPIRED
    if details.valid_from is not None and now < details.valid_from:
        return Reason.NOT_YET_VALID
    if details.has_ended(now):
        return Reason.EXPIRED
    if not (rules.everyone or set(rules.groups) & set(details.groups)):
        return Reason.WRONG_GROUP
    return None


def _windows(rules: Rules, details: Details) -> list[Window]:
    windows = rules.windows or [schedule.ALWAYS]
    return [one for one in windows if not one.groups or set(one.groups) & set(details.groups)]


def _hours(rules: Rules, details: Details, now: float) -> Reason:
    if not (rules.windows or rules.holidays):
        return Reason.ALLOWED
    local = datetime.fromtimestamp(now, ZoneInfo(rules.time_zone))
    began = [day for window in _windows(rules, details) if (day := window.began(local))]
    if any(day.isoformat() not in rules.holidays for day in began):
        return Reason.ALLOWED
    return Reason.HOLIDAY if began else Reason.OUTSIDE_HOURS


def failures_after(rules: Rules, attempt: Attempt, reason: Reason) -> tuple[Failures, Failures]:
    """The door's count and the card's. Only a wrong card or face counts, as a guess would.

    It counts against a card only where its holder would have been let in.
    """
    door, card = attempt.door_failures, attempt.person.failures if attempt.person else Failures()

    def more(failures: Failures) -> Failures:
        # A card's failures are shared, so a door with a short lockout must not shorten another's.
        counted = failures.at(attempt.now)
        until = max(counted.until, attempt.now + rules.lockout_seconds)
        return Failures(counted.count + 1, until, attempt.now)

    if reason is Reason.ALLOWED:
        return Failures(), Failures()
    if reason not in (Reason.UNKNOWN_CARD, Reason.UNKNOWN_FACE, Reason.CARD_MISMATCH) and not (
        reason is Reason.NOT_LIVE and attempt.is_attack
    ):
        return door, card
    by_card = rules.mode is Mode.CARD_AND_FACE and attempt.person
    if by_card and judge(rules, replace(attempt, doubt=None)) is Reason.ALLOWED:
        return door, more(card)
    return more(door), card
