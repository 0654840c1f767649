"""People and their details."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import TypedDict


@dataclass(frozen=True, slots=True)
class Person:
    """Someone known to a gallery, with the count of their faces and what doors know of them."""

    person_id: str
    faces: int
    create_time: datetime
    display_name: str | None
    card: str | None
    groups: list[str]
    valid_from: datetime | None
    valid_until: datetime | None
    consent_reference: str | None
    consent_until: datetime | None
    card_only: bool = False
    version: str = ""
    cards: list[str] = field(default_factory=list)
    blocked_cards: list[str] = field(default_factory=list)
    suspended: bool = False
    consent_withdrawn: bool = False


@dataclass(frozen=True, slots=True)
class Details:
    """What doors know of a person, before or after an import."""

    cards: list[str]
    groups: list[str]
    valid_from: datetime | None
    valid_until: datetime | None
    consent_until: datetime | None
    card_only: bool
    suspended: bool


class PersonOptions(TypedDict, total=False):
    """A person's details as keywords. One left out stays; None or an empty value clears."""

    display_name: str | None
    card: str | None
    groups: Iterable[str] | None
    valid_from: datetime | date | None
    valid_until: datetime | date | None
    consent_reference: str | None
    consent_until: datetime | date | None
    card_only: bool | None
    cards: Iterable[str] | None
    suspended: bool | None


@dataclass(frozen=True, slots=True)
class ImportProblem:
    """Why the row at `index`, from 0, cannot be imported, or what was left out of it."""

    index: int
    message: str


@dataclass(frozen=True, slots=True)
class Gain:
    """Someone who gains or regains access by the fields in `gains`. A new one has no `before`."""

    person_id: str
    gains: list[str]
    before: Details | None
    after: Details


@dataclass(frozen=True, slots=True)
class Import:
    """How many people were, or would be, created and changed. With any problem, nobody was.

    `left_out` has the ids that were erased, merged or renamed, and `expired` those of leavers.
    """

    created: int
    updated: int
    problems: list[ImportProblem]
    gains: list[Gain] = field(default_factory=list, compare=False)
    notes: list[ImportProblem] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)
    expired: list[str] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Duplicate:
    """The ids of two people who seem to be one, the earlier first. It unpacks as the two."""

    first: str
    second: str
    score: float

    def __iter__(self) -> Iterator[str]:
        return iter((self.first, self.second))


@dataclass(frozen=True, slots=True)
class MixedPerson:
    """Someone whose faces seem to show several people. `face_ids` do not match most of the rest."""

    person_id: str
    face_ids: list[int]
