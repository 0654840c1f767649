"""The ids of people who were erased, merged or renamed, which an import must not bring back.

Only a hash of each is kept, under a key of the gallery's own.
"""

import hmac
from collections.abc import Iterable

import sqlalchemy as sa

from eigengate.store.records.galleries import Gallery
from eigengate.store.tables import former_ids as table
from eigengate.store.tables import galleries


def _digests(connection: sa.Connection, gallery: Gallery, ids: Iterable[str]) -> dict[str, str]:
    query = sa.select(galleries.c.hash_key).where(galleries.c.id == gallery.id)
    key = bytes.fromhex(connection.execute(query).scalar_one())
    return {hmac.digest(key, one.strip().encode(), "sha256").hex(): one for one in ids}


def among(connection: sa.Connection, gallery: Gallery, ids: Iterable[str]) -> set[str]:
    digests = _digests(connection, gallery, ids)
    these = table.c.gallery_id == gallery.id, table.c.digest.in_(digests)
    return {digests[one] for one in connection.scalars(sa.select(table.c.digest).where(*these))}


def add(connection: sa.Connection, gallery: Gallery, person_id: str) -> None:
    if not among(connection, gallery, [person_id]):
        (digest,) = _digests(connection, gallery, [person_id])
        connection.execute(table.insert(), {"gallery_id": gallery.id, "digest": digest})
