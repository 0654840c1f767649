"""Requests from multipart forms, as `curl -F` and browsers send them."""

import json
import math
from typing import Any

from google.protobuf.message import Message
from python_multipart.multipart import File, FormParser, parse_options_header

from eigengate.server.transport.json_bodies import DATA_URI, check_values, field_named, fill

FORM = "multipart/form-data"
_MAX_PARTS = 1000
# JSON spells these messages as strings.
_STRING_MESSAGES = {"google.protobuf.FieldMask", "google.protobuf.Timestamp"}
_BOOLEANS = {"true": True, "1": True, "on": True, "false": False, "0": False, "off": False}


def parse_form(content_type: str, data: bytes, message: Message) -> None:
    given: dict[Any, list[tuple[bytes, bool]]] = {}
    for name, content, is_file in _parts(content_type, data):
        if not (field := field_named(message.DESCRIPTOR, name)):
            known = ", ".join(message.DESCRIPTOR.fields_by_name) or "none"
            raise ValueError(f"it has no field {name[:100]!r}; its fields are {known}")
        if field in given and not field.is_repeated:
            raise ValueError(f"{field.name} takes one value, and was given several")
        given.setdefault(field, []).append((content, is_file))
    check_values(
        b"".join(text for field, parts in given.items() if field.message_type for text, _ in parts)
    )
    for field, parts in given.items():
        for content, is_file in parts:
            _add(message, field, content, is_file)


def _add(message: Message, field: Any, content: bytes, is_file: bool) -> None:
    if field.type == field.TYPE_BYTES and is_file:
        one = {field.name: [content] if field.is_repeated else content}
        message.MergeFrom(type(message)(**one))
        return
    try:
        value = _value(field, content)
    except ValueError as error:
        raise ValueError(f"{field.name}: {error}") from None
    part = type(message)()
    fill(part, {field.name: [value] if field.is_repeated else value})
    if field.containing_oneof and (other := message.WhichOneof(field.containing_oneof.name)):
        raise ValueError(f"give {other} or {field.name}, not both")
    message.MergeFrom(part)


def _value(field: Any, content: bytes) -> object:
    """The value as JSON would hold it. Numbers and enums may be strings there."""
    if field.type == field.TYPE_BYTES and not DATA_URI.match(content[:256].decode("latin-1")):
        raise ValueError(f"expected a file and got text; with curl, write -F {field.name}=@FILE")
    text = content.decode()
    if field.type == field.TYPE_BOOL:
        if text.lower() not in _BOOLEANS:
            raise ValueError(f"expected true or false, got {text[:100]!r}")
        return _BOOLEANS[text.lower()]
    if field.message_type and field.message_type.full_name not in _STRING_MESSAGES:
        if not text.lstrip().startswith("{"):
            raise ValueError("expected a JSON object")
        return json.loads(text)
    return text


def _parts(content_type: str, data: bytes) -> list[tuple[str, bytes, bool]]:
    """Each part's name and content, and whether it came as a file."""
    boundary = parse_options_header(content_type)[1].get(b"boundary")
    if not boundary:
        raise ValueError("the content type has no boundary; let your HTTP client set that header")
    parts: list[tuple[str, bytes, bool]] = []
    ended = False

    def keep(part: Any) -> None:
        if len(parts) == _MAX_PARTS:
            raise ValueError(f"a form holds at most {_MAX_PARTS:,} parts; send JSON instead")
        is_file = isinstance(part, File)
        content = part.file_object.getvalue() if is_file else part.value
        parts.append(((part.field_name or b"").decode(), content or b"", is_file))

    def end() -> None:
        nonlocal ended
        ended = True

    # A face must never be spooled to disk, where erasure would not reach it.
    in_memory = {"MAX_MEMORY_FILE_SIZE": math.inf}
    FormParser(FORM, keep, keep, end, boundary, config=in_memory).write(data)
    if not ended:
        raise ValueError("the form ends before its closing boundary")
    return parts
