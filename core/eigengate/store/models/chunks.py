"""The bytes of models and increments in SQL, by their gallery and the token of their fit."""

import io
from collections.abc import Iterator, Mapping
from functools import lru_cache, partial
from itertools import count, takewhile
from typing import Any

import sqlalchemy as sa

from eigengate.store.database import Database
from eigengate.store.models.blob import CHUNK_BYTES, Blob
from eigengate.store.sealing import CHUNK
from eigengate.store.tables import galleries, increments
from eigengate.store.tables import model_chunks as table

A_TRANSACTION = 2
"""With SQLite, all other writes wait while chunks are stored or deleted."""

Key = tuple[str, int, int]


def add(connection: sa.Connection, gallery_id: str, token: int, some: Mapping[int, bytes]) -> None:
    whose, seal = {"gallery_id": gallery_id, "token": token}, CHUNK.sealer(connection)
    rows = [
        {**whose, "position": position, "data": seal(data, gallery_id, token, position)}
        for position, data in some.items()
    ]
    connection.execute(table.insert(), rows)


def _of(gallery_id: str, token: int) -> sa.ColumnElement[bool]:
    return sa.and_(table.c.gallery_id == gallery_id, table.c.token == token)


def _chunk(connection: sa.Connection, gallery_id: str, token: int, position: int) -> bytes:
    """Empty if there is none such."""
    query = sa.select(table.c.data).where(_of(gallery_id, token), table.c.position == position)
    stored = connection.scalar(query)
    return CHUNK.opener(connection)(stored, gallery_id, token, position) if stored else b""


def whole(connection: sa.Connection, gallery_id: str, token: int) -> Blob:
    return Blob.of(takewhile(bool, (_chunk(connection, gallery_id, token, at) for at in count())))


def one_by_one(database: Database, gallery_id: str, token: int) -> Iterator[bytes]:
    """No transaction is open while one is yielded. It ends early if they are being deleted."""
    for position in count():
        with database.read() as connection:
            chunk = _chunk(connection, gallery_id, token, position)
        if not chunk:
            return
        yield chunk


class ChunkReader(io.RawIOBase):
    """A file that fetches only the chunks that are read."""

    def __init__(self, connection: sa.Connection, gallery_id: str, token: int) -> None:
        self._chunk = lru_cache(1)(partial(_chunk, connection, gallery_id, token))
        last = sa.select(sa.func.max(table.c.position)).where(_of(gallery_id, token))
        position = connection.scalar(last) or 0
        self._offset, self._size = 0, position * CHUNK_BYTES + len(self._chunk(position))

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._offset = offset + (0, self._offset, self._size)[whence]
        return self._offset

    def readinto(self, buffer: Any) -> int:
        position, start = divmod(self._offset, CHUNK_BYTES)
        piece = memoryview(self._chunk(position))[start:][: len(buffer)]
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
