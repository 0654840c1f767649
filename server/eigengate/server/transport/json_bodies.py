"""Messages to and from JSON."""

import json
import re
import string
from typing import Any

from google.protobuf import json_format
from google.protobuf.message import Message

from eigengate.server.transport.bodies import MAX_VALUES, too_large

DATA_URI = re.compile(r"data:[^,]{0,200};base64,", re.IGNORECASE)
_BASE64 = (string.ascii_letters + string.digits + "+/-_\r\n").encode()


def parse_json(data: bytes, message: Message) -> None:
    check_values(data)
    fields = json.loads(data)
    if not isinstance(fields, dict):
        raise ValueError("expected a JSON object")
    fill(message, fields)


def check_values(text: bytes) -> None:
    """Refuses JSON that would take too much memory once parsed."""
    if len(text) > 2 * MAX_VALUES and sum(map(text.count, b",[{")) > MAX_VALUES:
        raise too_large()


def fill(message: Message, fields: dict[str, Any]) -> None:
    json_format.ParseDict(_plain(fields, message.DESCRIPTOR), message)


def write_json(message: Message) -> bytes:
    fields = json_format.MessageToDict(message, always_print_fields_with_no_presence=True)
    return json.dumps(fields, separators=(",", ":"), ensure_ascii=False).encode()


def field_named(descriptor: Any, name: str) -> Any:
    return descriptor.fields_by_name.get(name) or descriptor.fields_by_camelcase_name.get(name)


def _plain(fields: dict[str, Any], descriptor: Any) -> dict[str, Any]:
    """Leaves plain base64 in every field of bytes, in place."""
    for name, given in fields.items():
        field = field_named(descriptor, name)
        if field and isinstance(given, list):
            fields[name] = [_plain_value(value, field) for value in given]
        elif field:
            fields[name] = _plain_value(given, field)
    return fields


def _plain_value(value: object, field: Any) -> object:
    if field.message_type and isinstance(value, dict):
        return _plain(value, field.message_type)
    if field.type != field.TYPE_BYTES or not isinstance(value, str):
        return value
    text = value[prefix.end() :] if (prefix := DATA_URI.match(value)) else value
    # The parser would skip foreign characters, and so make noise of a path.
    if foreign := text.rstrip("=\r\n").encode().translate(None, _BASE64):
        raise ValueError(f"{field.name} is not base64: it holds {chr(foreign[0])!r}")
    return text
