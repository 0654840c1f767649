"""The bytes of models and increments in SQL, by their gallery and the token of their fit."""

import bisect
import io
from collections.abc import Iterator, Mapping
from itertools import accumulate, count
from typing import Any

import sqlalchemy as sa

from eigengate.store.database import Database
from eigengate.store.models.blob import Blob
from eigengate.store.tables import galleries, increments
from eigengate.store.tables import model_chunks as table

A_TRANSACTION = 2
"""With SQLite, all other writes wait while chunks are stored or deleted."""

Key = tuple[str, int, int]


def _of(gallery_id: str, token: int) -> sa.Select[bytes]:
    whose = table.c.gallery_id == gallery_id, table.c.token == token
    return sa.select(table.c.data).where(*whose).order_by(table.c.position)


def add(connection: sa.Connection, gallery_id: str, token: int, some: Mapping[int, bytes]) -> None:
    whose = {"gallery_id": gallery_id, "token": token}
    rows = [{**whose, "position": position, "data": data} for position, data in some.items()]
    connection.execute(table.insert(), rows)


def whole(connection: sa.Connection, gallery_id: str, token: int) -> Blob:
    return Blob.of(connection.scalars(_of(gallery_id, token).execution_options(yield_per=4)))


def one_by_one(database: Database, gallery_id: str, token: int) -> Iterator[bytes]:
    """No transaction is open while one is yielded. It ends early if they are being deleted."""
    for position in count():
        with database.read() as connection:
            chunk = connection.scalar(_of(gallery_id, token).where(table.c.position == position))
        if chunk is None:
            return
        yield chunk


class ChunkReader(io.RawIOBase):
    """A file that fetches only the chunks that are read."""

    def __init__(self, connection: sa.Connection, gallery_id: str, token: int) -> None:
        self._connection, self._query = connection, _of(gallery_id, token)
        sizes = connection.scalars(self._query.with_only_columns(sa.func.length(table.c.data)))
        self._starts = list(accumulate(sizes, initial=0))
        self._offset, self._position, self._chunk = 0, -1, b""

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._offset = offset + (0, self._offset, self._starts[-1])[whence]
        return self._offset

    def readinto(self, buffer: Any) -> int:
        if self._offset >= self._starts[-1]:
            return 0
        position = bisect.bisect_right(self._starts, self._offset) - 1
        if position != self._position:
            found = self._connection.execute(self._query.where(table.c.position == position))
            self._position, self._chunk = position, found.scalar_one()
        piece = memoryview(self._chunk)[self._offset - self._starts[position] :][: len(buffer)]
        buffer[: len(piece)] = piece
        self._offset += len(piece)
        return len(piece)


_UNUSED = (
    sa.select(*table.primary_key)
    .join(galleries)
    .where(
        table.c.token != galleries.c.model_token,
        table.c.token < galleries.c.fit_token,
        ~sa.exists().where(
            increments.c.gallery_id == table.c.gallery_id, increments.c.token == table.c.token
        ),
    )
    .limit(A_TRANSACTION)
)


def unused(connection: sa.Connection) -> list[Key]:
    """A few chunks of what a full fit replaced, or of a fit that was taken over."""
    return [(row[0], row[1], row[2]) for row in connection.execute(_UNUSED)]


def delete(connection: sa.Connection, keys: list[Key]) -> None:
    for key in keys:
        same = (column == x for column, x in zip(table.primary_key, key, strict=True))
        connection.execute(table.delete().where(*same))
