"""API keys. A secret is random and long, so a plain SHA-256 of it is safe to store."""

import hashlib
import secrets
import time
from collections.abc import Collection
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Literal

import sqlalchemy as sa

from eigengate.store import paging, text
from eigengate.store.clock import has_gone_back
from eigengate.store.database import Row
from eigengate.store.errors import NotFound
from eigengate.store.tables import api_keys as table


class Scope(StrEnum):
    IDENTIFY = "identify"
    ENROL = "enrol"
    DECIDE = "decide"
    AUDIT = "audit"
    ADMIN = "admin"


@dataclass(frozen=True)
class Key:
    """Empty `galleries` means all of them, and so does `doors`, whose events it may read."""

    id: str
    name: str
    scopes: frozenset[Scope]
    galleries: frozenset[str]
    configured: bool
    created_at: float
    revoked_at: float | None = None
    door: str | None = None
    # A session that is renewed is the same key.
    expires_at: float | None = field(default=None, compare=False)
    doors: frozenset[str] = frozenset()
    operator: str | None = None
    calls_per_second: float | None = None

    @property
    def works(self) -> bool:
        if self.revoked_at or self.expires_at is None:
            return not self.revoked_at
        return time.time() < self.expires_at and not has_gone_back(self.created_at, time.time())


def _record(row: Row) -> Key:
    scopes, galleries = frozenset(map(Scope, row.scopes)), frozenset(row.galleries)
    return Key(
        row.id,
        row.name,
        scopes,
        galleries,
        row.configured,
        row.created_at,
        row.revoked_at,
        row.door,
        row.expires_at,
        frozenset(row.doors or ()),
        row.operator,
        row.calls_per_second,
    )


def new_secret() -> str:
    return f"eg_{secrets.token_urlsafe(32)}"


def digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def create(
    connection: sa.Connection,
    secret: str,
    name: str,
    scopes: Collection[Scope],
    galleries: Collection[str] = (),
    *,
    door: str | None = None,
    expires_at: float | None = None,
    doors: Collection[str] = (),
    configured: bool = False,
    operator: str | None = None,
    calls_per_second: float | None = None,
) -> Key:
    insert = table.insert().values(
        id=secrets.token_hex(6),
        digest=digest(secret),
        name=text.name(name, "the key's name"),
        scopes=sorted(set(scopes)),
        galleries=sorted({text.name(gallery, "the gallery's name") for gallery in galleries}),
        door=door,
        expires_at=expires_at,
        doors=sorted(set(doors)) or None,
        configured=configured,
        operator=operator,
        calls_per_second=calls_per_second,
        created_at=time.time(),
    )
    return _record(connection.execute(insert.returning(table)).one())


_BY_DIGEST = table.select().where(table.c.digest == sa.bindparam("digest"))


def with_digest(connection: sa.Connection, wanted: str) -> Key:
    if row := connection.execute(_BY_DIGEST, {"digest": wanted}).first():
        return _record(row)
    raise NotFound("KEY_NOT_FOUND", "there is no such key")


_HELD = table.select().where(table.c.id == sa.bindparam("key")).with_for_update(read=True)


def held(connection: sa.Connection, key_id: str) -> Key | None:
    """A key as it now is, and will stay until the transaction ends."""
    row = connection.execute(_HELD, {"key": key_id}).first()
    return _record(row) if row else None


def any_exists(connection: sa.Connection) -> bool:
    return connection.execute(table.select().limit(1)).first() is not None


def page(connection: sa.Connection, wanted: paging.Paging) -> paging.Page[Key]:
    return paging.fetch(connection, table.select(), table.c.id, wanted, _record)


def revoke(connection: sa.Connection, key_id: str) -> Key:
    update = table.update().where(table.c.id == text.clean(key_id, "the key's id"))
    revoked = update.values(revoked_at=sa.func.coalesce(table.c.revoked_at, time.time()))
    if row := connection.execute(revoked.returning(table)).first():
        return _record(row)
    raise NotFound("KEY_NOT_FOUND", f"there is no key with the id {key_id!r}")


def extend(connection: sa.Connection, key_id: str, until: float) -> bool:
    """False if the key is revoked."""
    update = table.update().where(table.c.id == key_id, table.c.revoked_at.is_(None))
    return connection.execute(update.values(expires_at=until)).rowcount == 1


def bound_to(connection: sa.Connection, door: str) -> list[str]:
    """The ids of the working keys that are bound to a door."""
    query = sa.select(table.c.id).where(table.c.door == door, table.c.revoked_at.is_(None))
    return list(connection.scalars(query))


def withdraw(
    connection: sa.Connection, limit: Literal["galleries", "doors"], name: str
) -> list[str]:
    """Takes a name from the keys limited to it. Returns those revoked for having no other."""
    revoked = []
    for key in map(_record, connection.execute(table.select().order_by(table.c.id)).all()):
        names = getattr(key, limit)
        if names == {name} and not key.revoked_at:
            revoked.append(revoke(connection, key.id).id)
        elif name in names and len(names) > 1:
            update = table.update().where(table.c.id == key.id)
            connection.execute(update.values({limit: sorted(names - {name})}))
    return revoked
