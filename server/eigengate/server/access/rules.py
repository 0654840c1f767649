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
from eigengate.store.records.failures import Failures
from eigengate.store.records.people import Person


class Mode(StrEnum):
    CARD_AND_FACE = auto()
    FACE_ONLY = auto()


class LivenessRule(StrEnum):
    AUTO = auto()
    REQUIRED = auto()
    OFF = auto()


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


@dataclass(frozen=True)
class Rules:
    """The fields are those of the protocol's `DoorRules`."""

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

    @classmethod
    def parse(cls, plain: Mapping[str, Any]) -> Self:
        """The inverse of `dataclasses.asdict` after a trip through JSON."""
        windows = (
            Window(tuple(map(Weekday, window["days"])), window["start"], window["end"])
            for window in plain["windows"]
        )
        lists = {"groups": tuple(plain["groups"]), "holidays": tuple(plain["holidays"])}
        enums = {
            "mode": Mode(plain["mode"]),
            "liveness": LivenessRule(plain.get("liveness", "auto")),
        }
        return cls(**{**plain, **lists, **enums, "windows": tuple(windows)})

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
    return failures.count >= limit and now < failures.until


def is_door_locked_out(rules: Rules, failures: Failures, now: float) -> bool:
    """A door that asks for a card never is, or any stranger could keep the staff out."""
    return rules.mode is Mode.FACE_ONLY and _is_reached(failures, rules.door_failures, now)


@dataclass(frozen=True)
class Attempt:
    """What is known when someone stands at a door.

    person: the card's holder, or at a face-only door whoever was recognized.
    doubt: why the frames do not show that person; None if they do.
    is_attack: whether they seem to show a print or a screen.
    """

    now: float
    has_card: bool
    person: Person | None
    doubt: Reason | None
    door_failures: Failures
    is_attack: bool = False


def needs_only_card(rules: Rules, person: Person | None) -> bool:
    return rules.mode is Mode.CARD_AND_FACE and person is not None and person.details.card_only


def judge(rules: Rules, attempt: Attempt) -> Reason:
    now, person = attempt.now, attempt.person
    if rules.lockdown:
        return Reason.LOCKDOWN
    if is_door_locked_out(rules, attempt.door_failures, now):
        return Reason.DOOR_LOCKED_OUT
    if rules.mode is Mode.CARD_AND_FACE:
        if not attempt.has_card:
            return Reason.CARD_REQUIRED
        if person is None:
            return Reason.UNKNOWN_CARD
        if _is_reached(person.failures, rules.card_failures, now):
            return Reason.CARD_LOCKED_OUT
    if person is None or (attempt.doubt and not needs_only_card(rules, person)):
        return attempt.doubt or Reason.UNKNOWN_FACE

    details = person.details
    if details.consent_until is not None and now >= details.consent_until:
        return Reason.CONSENT_EXPIRED
    if details.valid_from is not None and now < details.valid_from:
        return Reason.NOT_YET_VALID
    if details.valid_until is not None and now >= details.valid_until:
        return Reason.EXPIRED
    if not (rules.everyone or set(rules.groups) & set(details.groups)):
        return Reason.WRONG_GROUP
    if not (rules.windows or rules.holidays):
        return Reason.ALLOWED
    local = datetime.fromtimestamp(now, ZoneInfo(rules.time_zone))
    began = [day for window in rules.windows or [schedule.ALWAYS] if (day := window.began(local))]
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
        until = max(failures.until, attempt.now + rules.lockout_seconds)
        return Failures(failures.count + 1 if attempt.now < failures.until else 1, until)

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
