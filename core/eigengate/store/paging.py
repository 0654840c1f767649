"""Pages that follow a key, so that a change between two pages neither skips nor repeats a row."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import sqlalchemy as sa

from eigengate.store import text
from eigengate.store.database import Row
from eigengate.store.errors import InvalidText

T = TypeVar("T")

DEFAULT_SIZE = 100
MAX_SIZE = 1000


@dataclass(frozen=True)
class Paging:
    """Which page is wanted."""

    size: int = 0
    token: str = ""


@dataclass(frozen=True)
class Page(Generic[T]):
    items: list[T]
    next_token: str


def fetch(
    connection: sa.Connection,
    query: sa.Select[*tuple[Any, ...]],
    key: sa.Column[Any],
    paging: Paging,
    record: Callable[[Row], T],
    *,
    descending: bool = False,
) -> Page[T]:
    """One page of `query` in the order of the unique column `key`."""
    if paging.size < 0:
        raise InvalidText("INVALID_REQUEST", f"page_size is {paging.size}; it cannot be negative")
    size = min(paging.size or DEFAULT_SIZE, MAX_SIZE)
    if paging.token:
        last = _position(paging.token, key)
        query = query.where(key < last if descending else key > last)
    rows = connection.execute(query.order_by(key.desc() if descending else key).limit(size + 1))
    found = rows.all()
    token = str(found[size - 1]._mapping[key]) if len(found) > size else ""
    return Page([record(row) for row in found[:size]], token)


def _position(token: str, key: sa.Column[Any]) -> str | int:
    if isinstance(key.type, sa.Text):
        return text.clean(token, "page_token")
    if not (token.isascii() and token.isdigit() and len(token) <= 18):
        raise InvalidText("INVALID_REQUEST", "page_token is not one that this list returned")
    return int(token)
