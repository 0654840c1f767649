"""People and their details."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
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


@dataclass(frozen=True, slots=True)
class ImportProblem:
    """Why the row at `index`, from 0, cannot be imported."""

    index: int
    message: str


@dataclass(frozen=True, slots=True)
class Import:
    """How many people were, or would be, created and changed. With any problem, nobody was."""

    created: int
    updated: int
    problems: list[ImportProblem]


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
