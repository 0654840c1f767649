"""A request's bytes, which are parsed only once the call has a key and a turn."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from google.protobuf import json_format
from google.protobuf.message import DecodeError, Message

from eigengate.server.errors import Exhausted, invalid
from eigengate.server.transport.endpoint import MAX_MESSAGE_BYTES

# A value of two bytes takes forty once parsed. The largest import has fewer values than this.
MAX_VALUES = 1_200_000
# SystemError is protobuf's answer to a name that holds half a surrogate pair.
_PARSE_ERRORS = (
    *(ValueError, IndexError, RecursionError, SystemError),
    *(DecodeError, json_format.ParseError),
)
_FIXED_SIZES = {1: 8, 5: 4}


def too_large() -> Exhausted:
    message = f"a request holds at most {MAX_MESSAGE_BYTES >> 20} MiB, before base64"
    return Exhausted("REQUEST_TOO_LARGE", f"{message}, in at most {MAX_VALUES:,} values")


def parse_binary(data: bytes, message: Message) -> None:
    if len(data) > 2 * MAX_VALUES and _values(memoryview(data), message.DESCRIPTOR) > MAX_VALUES:
        raise too_large()
    message.ParseFromString(data)


@dataclass
class Body:
    data: bytes
    kind: type[Message]
    parse: Callable[[bytes, Message], object] = parse_binary

    @property
    def size(self) -> int:
        return len(self.data)

    def read(self) -> Message:
        """The request. The bytes are let go."""
        message, data, self.data = self.kind(), self.data, b""
        try:
            self.parse(data, message)
        except _PARSE_ERRORS as error:
            raise invalid(f"the body is no {message.DESCRIPTOR.name}: {error}") from None
        if len(data) > MAX_MESSAGE_BYTES and message.ByteSize() > MAX_MESSAGE_BYTES:
            raise too_large()
        return message


def _values(data: memoryview, descriptor: Any) -> int:
    """How many values a message holds, counted until they pass `MAX_VALUES`."""
    count = at = 0
    while at < len(data) and count <= MAX_VALUES:
        tag, at = _varint(data, at)
        count += 1
        if tag & 7 == 0:
            at = _varint(data, at)[1]
        elif tag & 7 == 2:
            length, at = _varint(data, at)
            if field := descriptor.fields_by_number.get(tag >> 3):
                if field.message_type:
                    count += _values(data[at : at + length], field.message_type)
                elif field.enum_type:  # A packed list.
                    count += length
            at += length
        else:
            at += _FIXED_SIZES.get(tag & 7, 0)
    return count


def _varint(data: memoryview, at: int) -> tuple[int, int]:
    value = 0
    for shift in range(0, 70, 7):
        value |= (data[at] & 127) << shift
        at += 1
        if data[at - 1] < 128:
            break
    return value, at
