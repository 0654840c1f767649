"""A large gallery's records, in shards by people's keys, so that a change rewrites only one.

A shard holds the keys from its `first_key` up to the next one's. All belong to the token of a full
fit. A later refit replaces some in place, before it publishes. That is safe, since whoever loads
them codes everyone anew who changed after the published revision.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import sqlalchemy as sa

from eigengate.store.models.blob import Blob
from eigengate.store.sealing import SHARD
from eigengate.store.tables import shards as table

BYTES = 128 << 10
"""About the size of a new one."""


@dataclass(frozen=True)
class Shard:
    first_key: int
    people: int
    blob: Blob


@dataclass(frozen=True)
class Listed:
    first_key: int
    people: int
    digest: str


def _of(gallery_id: str, token: int) -> sa.ColumnElement[bool]:
    return sa.and_(table.c.gallery_id == gallery_id, table.c.token == token)


def put(connection: sa.Connection, gallery_id: str, token: int, shards: Sequence[Shard]) -> None:
    """Each replaces any with its first key. An empty one leaves its keys to the one before it."""
    keys, seal = [one.first_key for one in shards], SHARD.sealer(connection)
    connection.execute(table.delete().where(_of(gallery_id, token), table.c.first_key.in_(keys)))
    for one in shards:
        if one.people or not one.first_key:
            row = {"gallery_id": gallery_id, "token": token, "first_key": one.first_key}
            content = {"people": one.people, "digest": one.blob.digest}
            data = seal(one.blob.data, *row.values())
            connection.execute(table.insert(), {**row, **content, "data": data})


def listed(connection: sa.Connection, gallery_id: str, token: int) -> list[Listed]:
    query = sa.select(table.c.first_key, table.c.people, table.c.digest).order_by(table.c.first_key)
    return [Listed(*row) for row in connection.execute(query.where(_of(gallery_id, token)))]


def read(connection: sa.Connection, gallery_id: str, token: int, first_key: int) -> Blob:
    """Empty if it is gone."""
    query = sa.select(table.c.data).where(_of(gallery_id, token), table.c.first_key == first_key)
    stored = connection.scalar(query)
    return Blob(SHARD.opener(connection)(stored, gallery_id, token, first_key) if stored else b"")
