"""The bytes of models' archives in SQL, by their gallery and the token of their fit."""

from collections.abc import Iterator, Mapping
from itertools import count, takewhile

import sqlalchemy as sa

from eigengate.store.database import Database
from eigengate.store.models.blob import Blob
from eigengate.store.sealing import CHUNK
from eigengate.store.tables import galleries, shards
from eigengate.store.tables import model_chunks as table

A_TRANSACTION = 2
"""With SQLite, all other writes wait while chunks are stored or deleted."""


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


def unused(connection: sa.Connection) -> list[sa.Delete]:
    """Statements that delete a little of what a fit replaced, or of one that was taken over."""
    for held, in_use, few in (
        (table, galleries.c.model_token, A_TRANSACTION),
        (shards, galleries.c.shard_token, 8 * A_TRANSACTION),
    ):
        query = sa.select(*held.primary_key).join(galleries).limit(few)
        query = query.where(held.c.token != in_use, held.c.token < galleries.c.fit_token)
        if rows := connection.execute(query).all():
            return [held.delete().filter_by(**row._asdict()) for row in rows]
    return []
