"""Conversions between the SDK's enums and the protocol's, derived from their names."""

from enum import StrEnum
from typing import Any, Generic, TypeVar

from eigengate.client import results
from eigengate.client.errors import EigengateError, InvalidRequestError
from eigengate.v1 import gallery_pb2, recognition_pb2

E = TypeVar("E", bound=StrEnum)


class EnumMap(Generic[E]):
    """Pairs `Verdict.NO_FACE` with `VERDICT_NO_FACE`, and so on."""

    def __init__(self, kind: type[E], values: list[tuple[str, Any]]) -> None:
        numbers = dict(values)
        prefix = values[0][0].removesuffix("UNSPECIFIED")
        self._label = prefix.rstrip("_").lower()
        self._numbers: dict[str, Any] = {member: numbers[prefix + member.name] for member in kind}
        self._members = {self._numbers[member]: member for member in kind}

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
        if number not in self._members:
            raise EigengateError(
                f"the server sent a {self._label} ({number}) that this SDK predates; upgrade it"
            )
        return self._members[number]


FRAMING = EnumMap(results.Framing, gallery_pb2.Framing.items())
FEATURES = EnumMap(results.Features, gallery_pb2.Features.items())
METHOD = EnumMap(results.Method, gallery_pb2.Method.items())
PICK = EnumMap(results.Pick, recognition_pb2.Pick.items())
VERDICT = EnumMap(results.Verdict, recognition_pb2.Verdict.items())
REJECTION = EnumMap(results.RejectionReason, recognition_pb2.RejectionReason.items())
