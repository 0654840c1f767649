"""Conversions between the SDK's enums and the protocol's, derived from their names."""

import functools
from enum import StrEnum
from typing import Any, Generic, TypeVar

from google.protobuf.descriptor import EnumDescriptor

from eigengate.client import results
from eigengate.client.errors import EigengateError, InvalidRequestError
from eigengate.v1 import audit_pb2, doors_pb2, gallery_pb2, keys_pb2, recognition_pb2

E = TypeVar("E", bound=StrEnum)


class EnumMap(Generic[E]):
    """Pairs `Verdict.NO_FACE` with `VERDICT_NO_FACE`, and so on."""

    def __init__(self, kind: type[E], values: list[tuple[str, Any]]) -> None:
        numbers = dict(values)
        prefix = values[0][0].removesuffix("UNSPECIFIED")
        self._label = prefix.rstrip("_").lower()
        self._other = kind.__members__.get("OTHER")
        self._members = {numbers[prefix + one.name]: one for one in kind if one is not self._other}
        self._numbers: dict[str, Any] = {one: number for number, one in self._members.items()}

    def to_wire(self, value: str | None, reason: str) -> Any:
        """Return the protocol's number, or None to leave the field unset."""
        if value is not None and value not in self._numbers:
            choices = ", ".join(self._numbers)
            raise InvalidRequestError(
                f"{self._label} must be one of {choices}; got {value!r}", reason
            )
        return None if value is None else self._numbers[value]

    def from_wire(self, number: int) -> E:
        """Return the member that a reply's number stands for."""
        member = self._members.get(number, self._other)
        if member is None:
            raise EigengateError(
                f"the server sent a {self._label} ({number}) that this SDK predates; upgrade it"
            )
        return member


@functools.cache
def enum_map(kind: Any, descriptor: EnumDescriptor) -> EnumMap[Any]:
    return EnumMap(kind, [(value.name, value.number) for value in descriptor.values])


FRAMING = enum_map(results.Framing, gallery_pb2.Framing.DESCRIPTOR)
FEATURES = enum_map(results.Features, gallery_pb2.Features.DESCRIPTOR)
METHOD = enum_map(results.Method, gallery_pb2.Method.DESCRIPTOR)
SOLVER = enum_map(results.Solver, gallery_pb2.Solver.DESCRIPTOR)
THRESHOLD = enum_map(results.Threshold, gallery_pb2.Threshold.DESCRIPTOR)
PICK = enum_map(results.Pick, recognition_pb2.Pick.DESCRIPTOR)
SCOPE = enum_map(results.Scope, keys_pb2.Scope.DESCRIPTOR)
DOOR_MODE = enum_map(results.DoorMode, doors_pb2.DoorMode.DESCRIPTOR)
LIVENESS_RULE = enum_map(results.LivenessRule, doors_pb2.LivenessRule.DESCRIPTOR)
OFFLINE_RULE = enum_map(results.OfflineRule, doors_pb2.OfflineRule.DESCRIPTOR)
WEEKDAY = enum_map(results.Weekday, doors_pb2.Weekday.DESCRIPTOR)
EVENT_KIND = enum_map(results.EventKind, audit_pb2.EventKind.DESCRIPTOR)
