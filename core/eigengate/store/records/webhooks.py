"""Webhooks. Each has a cursor named by its id. A secret must sign, so it is sealed, not hashed."""

import base64
import secrets
import time
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import partial

import sqlalchemy as sa

from eigengate.store import paging, tables, text
from eigengate.store.database import Row
from eigengate.store.errors import NotFound
from eigengate.store.records import cursors
from eigengate.store.records.audit import Kind
from eigengate.store.sealing import WEBHOOK_SECRET
from eigengate.store.tables import webhooks as table

MAX_COUNT = 100


@dataclass(frozen=True)
class Webhook:
    """Empty `kinds` means all of them, and so does no `gallery`."""

    id: str
    url: str = field(repr=False)
    secret: str = field(repr=False)
    kinds: tuple[Kind, ...]
    gallery: str | None
    created_at: float
    position: int
    last_error: str | None


_WEBHOOKS = sa.select(table, tables.cursors.c.position, tables.cursors.c.last_error).join_from(
    table, tables.cursors
)


def _record(connection: sa.Connection, row: Row) -> Webhook:
    secret = WEBHOOK_SECRET.opener(connection)(row.secret, row.id).decode()
    return Webhook(**{**row._asdict(), "secret": secret, "kinds": tuple(map(Kind, row.kinds))})


def create(
    connection: sa.Connection, url: str, kinds: Collection[Kind], gallery: str | None
) -> Webhook:
    webhook_id = secrets.token_hex(6)
    cursors.create(connection, webhook_id)
    secret = b"whsec_" + base64.b64encode(secrets.token_bytes(32))
    insert = table.insert().values(
        id=webhook_id,
        url=url,
        secret=WEBHOOK_SECRET.sealer(connection)(secret, webhook_id),
        kinds=sorted(set(kinds)),
        gallery=gallery,
        created_at=time.time(),
    )
    connection.execute(insert)
    return get(connection, webhook_id)


def get(connection: sa.Connection, webhook_id: str) -> Webhook:
    query = _WEBHOOKS.where(table.c.id == text.clean(webhook_id, "the webhook's id"))
    if row := connection.execute(query).first():
        return _record(connection, row)
    raise NotFound("WEBHOOK_NOT_FOUND", f"there is no webhook with the id {webhook_id!r}")


def by_id(connection: sa.Connection, _: None = None) -> dict[str, Webhook]:
    """Every webhook. The unused argument suits `Database.confirm`."""
    return {row.id: _record(connection, row) for row in connection.execute(_WEBHOOKS)}


def page(connection: sa.Connection, wanted: paging.Paging) -> paging.Page[Webhook]:
    return paging.fetch(connection, _WEBHOOKS, table.c.id, wanted, partial(_record, connection))


def delete(connection: sa.Connection, webhook_id: str) -> Webhook:
    webhook = get(connection, webhook_id)
    cursors.delete(connection, webhook.id)  # The webhook's row goes with it.
    return webhook
