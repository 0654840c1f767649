"""Published models: read from Redis if they are there, and swept from it once replaced.

Each `gallery` must have been read in the transaction that comes with it.
"""

import logging
from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial

import numpy as np
import sqlalchemy as sa

from eigengate.recognition import archive
from eigengate.recognition.model import FittedModel
from eigengate.recognition.search.index import Index
from eigengate.store import sealing, tables
from eigengate.store.database import Database
from eigengate.store.models import chunks, shards
from eigengate.store.models.blob import Blob
from eigengate.store.models.cache import Cache, Entry
from eigengate.store.records.galleries import Gallery
from eigengate.store.tables import deleted_galleries, galleries

log = logging.getLogger(__name__)


def load(
    database: Database,
    cache: Cache | None,
    connection: sa.Connection,
    gallery: Gallery,
    *,
    with_shards: bool = True,
) -> tuple[FittedModel, str] | None:
    """The model, and where it came from. What Redis lacked is put there."""
    if gallery.model_digest is None:
        return None
    key_id, source = sealing.state(connection).key_id, "redis"

    def fetched(digest: str, read: Callable[[], Blob]) -> bytes:
        nonlocal source
        entry = Entry(gallery.id, digest, key_id)
        if not (blob := cache.get(entry, database.sealer) if cache else None):
            blob, source = read(), "database"
            if cache:
                cache.put(entry, database.sealer, blob.chunks())
        return blob.data

    whole = partial(chunks.whole, connection, gallery.id, gallery.model_token)
    model = archive.loads(fetched(gallery.model_digest, whole))
    if with_shards and gallery.shard_token and gallery.model:
        records, whose = bytearray(), (connection, gallery.id, gallery.shard_token)
        for shard in shards.listed(*whose):
            records += fetched(shard.digest, partial(shards.read, *whose, shard.first_key))
        held = Index.over(np.frombuffer(records, model.index.records.dtype), model.index.sketch)
        model = replace(model, summary=gallery.model, index=held)
    if cache and source == "database":
        sweep(database, cache, gallery.id)
    if with_shards:
        log.info("model loaded", extra={"gallery": gallery.name, "source": source})
    return model, source


def share(
    database: Database, cache: Cache, gallery_id: str, token: int, written: Collection[str]
) -> None:
    """Caches what is published of those digests, which a fit with that token wrote.

    It may be replaced and erased meanwhile, hence the sweep.
    """
    with database.read() as connection:
        key_id = sealing.state(connection).key_id
        now = sa.select(galleries.c.model_digest, galleries.c.shard_token)
        digest, shard_token = connection.execute(
            now.where(galleries.c.id == gallery_id)
        ).first() or ("", 0)
        listed = shards.listed(connection, gallery_id, shard_token)
    if digest in written:
        model = chunks.one_by_one(database, gallery_id, token)
        cache.put(Entry(gallery_id, digest, key_id), database.sealer, model)
    for shard in (one for one in listed if one.digest in written):
        with database.read() as connection:
            blob = shards.read(connection, gallery_id, shard_token, shard.first_key)
        cache.put(Entry(gallery_id, blob.digest, key_id), database.sealer, blob.chunks())
    sweep(database, cache, gallery_id)


_IN_USE = sa.union_all(
    sa.select(galleries.c.id, galleries.c.model_digest),
    sa.select(galleries.c.id, tables.shards.c.digest)
    .join_from(galleries, tables.shards)
    .where(tables.shards.c.token == galleries.c.shard_token),
    sa.select(deleted_galleries.c.id, sa.null()),
)


def sweep(database: Database, cache: Cache, *ours: str) -> bool:
    """Deletes all that is cached for this database but what is published. False without Redis.

    `ours` are ids of its galleries that the database may have forgotten.
    """
    if (cached := cache.models()) is None:
        return False
    # Read after the listing, so that no model listed can be newer than these.
    with database.read() as connection:
        key_id = sealing.state(connection).key_id
        in_use = {Entry(row[0], row[1], key_id) for row in connection.execute(_IN_USE)}
    known = {*ours, *(entry.gallery_id for entry in in_use)}
    return cache.delete(
        key
        for entry, keys in cached.items()
        if entry.gallery_id in known and entry not in in_use
        for key in keys
    )
