"""Asking a worker to scrub the files and sweep the cache, as it does after a gallery's deletion."""

import secrets
import time

import sqlalchemy as sa

from eigengate.store.tables import deleted_galleries as table


def request(connection: sa.Connection) -> str:
    request_id = secrets.token_hex(16)
    connection.execute(table.insert().values(id=request_id, erased=False, deleted_at=time.time()))
    return request_id


def is_finished(connection: sa.Connection, request_id: str) -> bool:
    return not connection.scalar(sa.select(~table.c.erased).where(table.c.id == request_id))
