"""Conversions that several services share."""

from collections.abc import Callable
from enum import StrEnum
from typing import Any, Generic, Protocol, TypeVar

from google.protobuf.descriptor import EnumDescriptor
from google.protobuf.field_mask_pb2 import FieldMask
from google.protobuf.message import Message
from google.protobuf.timestamp_pb2 import Timestamp

from eigengate.recognition.settings import CHOICES, GallerySettings
from eigengate.recognition.summary import Summary
from eigengate.recognition.verdicts import Liveness
from eigengate.server import versions
from eigengate.server.errors import invalid
from eigengate.store.paging import Paging
from eigengate.store.records.details import Details
from eigengate.store.records.galleries import Progress
from eigengate.store.records.people import Person
from eigengate.v1 import gallery_pb2 as pb
from eigengate.v1 import recognition_pb2

E = TypeVar("E", bound=StrEnum)


class Enumeration(Generic[E]):
    """Pairs the members of one of our enums with the protocol's values of the same names."""

    def __init__(self, ours: type[E], theirs: EnumDescriptor) -> None:
        prefix = theirs.values[0].name.removesuffix("UNSPECIFIED")
        self._name = prefix.rstrip("_").lower()
        self._numbers = {item: theirs.values_by_name[prefix + item.name].number for item in ours}
        self._members = {number: item for item, number in self._numbers.items()}
        self.number: Callable[[E], Any] = self._numbers.__getitem__

    def member(self, number: int) -> E:
        if number not in self._members:
            raise invalid(f"{self._name} must be one of: {', '.join(self._numbers)}")
        return self._members[number]


_CHOICES: dict[str, Enumeration[Any]] = {
    name: Enumeration(kind, pb.DESCRIPTOR.enum_types_by_name[kind.__name__])
    for name, kind in CHOICES.items()
}


LIVENESS = Enumeration(Liveness, recognition_pb2.Liveness.DESCRIPTOR)


def changes(message: pb.GallerySettings) -> dict[str, Any]:
    """The settings that a request sets."""
    given = {field.name: value for field, value in message.ListFields()}
    return {key: _CHOICES[key].member(x) if key in _CHOICES else x for key, x in given.items()}


def settings(record: GallerySettings) -> pb.GallerySettings:
    values = vars(record).items()
    return pb.GallerySettings(
        **{k: _CHOICES[k].number(x) if k in _CHOICES else x for k, x in values}
    )


def model(summary: Summary) -> pb.Model:
    return pb.Model(**{**vars(summary), "settings": settings(summary.settings)})


def progress(record: Progress) -> pb.Progress:
    return pb.Progress(stage=record.stage, fraction=record.fraction)


def person(record: Person) -> pb.Person:
    return pb.Person(
        person_id=record.person_id,
        faces=record.faces,
        create_time=timestamp(record.created_at),
        details=details(record.details),
        version=versions.of(record),
        blocked_cards=record.details.blocked_cards,
        consent_withdrawn=record.details.consent_withdrawn,
    )


def details(record: Details) -> pb.PersonDetails:
    values: dict[str, Any] = {
        name: timestamp(value) if isinstance(value, float) else value
        for name, value in record.fields().items()
        if name in pb.PersonDetails.DESCRIPTOR.fields_by_name
    }
    return pb.PersonDetails(**values)


def timestamp(seconds: float) -> Timestamp:
    stamp = Timestamp()
    stamp.FromMicroseconds(round(seconds * 1e6))
    return stamp


class _Paged(Protocol):
    page_size: int
    page_token: str


def paging(request: _Paged) -> Paging:
    return Paging(request.page_size, request.page_token)


def seconds(stamp: Timestamp) -> float:
    if not -62135596800 <= stamp.seconds <= 253402300799:
        raise invalid(f"a time of {stamp.seconds} seconds is outside the years 1 to 9999")
    return stamp.seconds + stamp.nanos / 1e9


def optional_timestamp(when: float | None) -> Timestamp | None:
    return None if when is None else timestamp(when)


def masked(message: Message, mask: FieldMask) -> dict[str, Any]:
    """The fields that a mask names, or with no mask those that are set, as plain values."""
    fields = message.DESCRIPTOR.fields_by_name
    values: dict[str, Any] = {}
    for name in mask.paths or [field.name for field, _ in message.ListFields()]:
        if name not in fields:
            raise invalid(f"update_mask names {name[:60]!r}; the fields are {', '.join(fields)}")
        value = getattr(message, name)
        if isinstance(value, Timestamp):
            value = seconds(value) if message.HasField(name) else None
        values[name] = tuple(value) if fields[name].is_repeated else value
    return values
