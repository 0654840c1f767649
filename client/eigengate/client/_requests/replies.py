"""Protocol messages to result records, which name their fields as the messages do."""

import dataclasses
import functools
import typing
from collections.abc import Callable, Sequence
from datetime import UTC, date, datetime
from enum import StrEnum
from types import UnionType
from typing import Any, TypeVar

from google.protobuf.descriptor import Descriptor, FieldDescriptor
from google.protobuf.message import Message

from eigengate.client import results
from eigengate.client._requests.enums import enum_map
from eigengate.v1 import recognition_pb2

T = TypeVar("T")
Reader = Callable[[Any], Any]


def read(kind: Callable[..., T], message: Message) -> T:
    """Return `message` as a `kind`. A field typed `X | None` is None where unset or empty."""
    record: T = _record_reader(kind, message.DESCRIPTOR)(message)
    return record


@functools.cache
def _record_reader(kind: Any, descriptor: Descriptor) -> Reader:
    hints = typing.get_type_hints(kind)
    readers = [
        _defaulted(_field_reader(hints[field.name], field.name, descriptor), field)
        for field in dataclasses.fields(kind)
    ]
    return lambda message: kind(*[reader(message) for reader in readers])


def _defaulted(reader: Reader, field: dataclasses.Field[Any]) -> Reader:
    """An enum that a server predates arrives as 0, and stands for the record's default."""
    if not isinstance(default := field.default, StrEnum):
        return reader
    return lambda message: reader(message) if getattr(message, field.name) else default


def _field_reader(hint: Any, name: str, descriptor: Descriptor) -> Reader:
    if name not in descriptor.fields_by_name:
        # A record holds a message's details as fields of its own.
        details = typing.cast("Descriptor", descriptor.fields_by_name["details"].message_type)
        detail = _field_reader(hint, name, details)
        return lambda message: detail(message.details)
    field, origin = descriptor.fields_by_name[name], typing.get_origin(hint)
    convert = _value_reader(hint, field)
    if origin in {list, Sequence}:
        return lambda message: [convert(item) for item in getattr(message, name)]
    if origin is UnionType and field.has_presence:
        return lambda message: convert(getattr(message, name)) if message.HasField(name) else None
    if origin is UnionType:
        return lambda message: convert(value) if (value := getattr(message, name)) else None
    return lambda message: convert(getattr(message, name))


def _value_reader(kind: Any, field: FieldDescriptor) -> Reader:
    while arguments := typing.get_args(kind):
        kind = arguments[0]
    if kind is date:
        return date.fromisoformat
    if kind is datetime:
        return lambda stamp: stamp.ToDatetime(UTC)
    if issubclass(kind, StrEnum):
        return enum_map(kind, field.enum_type).from_wire
    return _record_reader(kind, field.message_type) if field.message_type else kind


def enrollment(reply: recognition_pb2.EnrollResponse, indexes: list[int]) -> results.Enrollment:
    """`indexes` holds, for each picture of the request, its position in the caller's list."""
    for accepted in reply.accepted:
        accepted.index = indexes[accepted.index]
    for rejected in reply.rejected:
        rejected.index = indexes[rejected.index]
    return read(results.Enrollment, reply)


def training_event(reply: recognition_pb2.TrainResponse) -> results.Progress | results.Model:
    if reply.HasField("model"):
        return read(results.Model, reply.model)
    return read(results.Progress, reply.progress)
