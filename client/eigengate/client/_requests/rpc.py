"""A request as a value, and the conversions that all requests share."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any, Generic, TypeAlias, TypeVar

from google.protobuf.message import Message

from eigengate.client.errors import InvalidRequestError
from eigengate.v1.times import to_utc

T = TypeVar("T")
M = TypeVar("M", bound=Message)
Page: TypeAlias = tuple[list[T], str]
"""Entries, and the token of the next page; the token is empty on the last."""

# The protocol's 64 MiB, less room for names and field headers.
MAX_PAYLOAD_BYTES = (64 << 20) - (64 << 10)
_PAGE_SIZE = 1000


@dataclass(frozen=True, slots=True)
class Request(Generic[T]):
    """One RPC, ready for any transport."""

    method: str
    request: Message
    parse: Callable[[Any], T]
    retry_safe: bool = False
    timeout: float | None = None


def message(kind: type[M], **fields: object) -> M:
    try:
        return kind(**fields)
    except (TypeError, ValueError) as error:
        raise invalid(f"an argument does not fit {kind.__name__}: {error}") from error


def nothing(reply: Message) -> None:
    return None


def listing(
    method: str,
    kind: type[Message],
    entries: Callable[[Any], list[T]],
    token: str,
    **fields: object,
) -> Request[Page[T]]:
    request = message(kind, page_size=_PAGE_SIZE, page_token=token, **fields)
    return Request(
        method, request, lambda reply: (entries(reply), reply.next_page_token), retry_safe=True
    )


def invalid(cause: str) -> InvalidRequestError:
    return InvalidRequestError(cause, "INVALID_REQUEST")


def several(values: Any) -> list[Any]:
    """One value where several may go is one value, and a text is not its letters."""
    if values is None or values == "":
        return []
    return (
        list(values) if isinstance(values, Iterable) and not isinstance(values, str) else [values]
    )


def check_names(given: Iterable[str], known: Collection[str]) -> None:
    for name in given:
        if name not in known:
            raise invalid(f"{name!r} is not one of {', '.join(known)}")


def card_text(card: object) -> str | None:
    if card is None or isinstance(card, str):
        return card
    raise invalid(f"a card must be a str, since leading zeros count; got {type(card).__name__}")


def moment(name: str, value: object) -> datetime | None:
    if value is None or value == "":
        return None
    if not isinstance(value, date):
        raise invalid(f"{name} must be a datetime or a date; got {type(value).__name__}")
    try:
        return to_utc(name, value)
    except (OverflowError, OSError, ValueError) as error:
        raise invalid(f"{name} is out of range; use None for no limit") from error
