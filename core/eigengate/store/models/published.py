"""Published models and their increments: read from Redis if they are there, and swept from it once
replaced. Each `gallery` must have been read in the transaction that comes with it."""

import io
import logging
from collections.abc import Iterable

import sqlalchemy as sa

from eigengate.recognition import archive
from eigengate.recognition.model import FittedModel, Increment, Learned
from eigengate.store import sealing, tables
from eigengate.store.database import Database
from eigengate.store.models import chunks
from eigengate.store.models.blob import Blob
from eigengate.store.models.cache import Cache, Entry
from eigengate.store.records.galleries import Gallery
from eigengate.store.tables import deleted_galleries, galleries

log = logging.getLogger(__name__)


def learned(connection: sa.Connection, gallery: Gallery) -> Learned | None:
    """What the last full fit learned, at a cost that its templates do not add to."""
    if gallery.model_digest is None:
        return None
    reader = chunks.ChunkReader(connection, gallery.id, gallery.model_token)
    return archive.load_learned(io.BufferedReader(reader))


def load(
    database: Database, cache: Cache | None, connection: sa.Connection, gallery: Gallery
) -> tuple[FittedModel, str] | None:
    """The model of the last full fit, and where it came from."""
    if gallery.model_digest is None:
        return None
    wanted = [(gallery.model_token, gallery.model_digest)]
    (blob,), source = _fetched(database, cache, connection, gallery, wanted)
    log.info("model loaded", extra={"gallery": gallery.name, "source": source})
    return archive.loads(blob.data), source


def increments(
    database: Database, cache: Cache | None, connection: sa.Connection, gallery: Gallery, since: int
) -> list[Increment] | None:
    """Those that bring the model from revision `since` to `gallery.model_revision`, in order.

    None if any is of an earlier format. Its people are then to be coded anew.
    """
    table = tables.increments
    query = sa.select(table.c.token, table.c.digest).order_by(table.c.token)
    query = query.where(table.c.gallery_id == gallery.id, table.c.revision > since)
    wanted = [(row.token, row.digest) for row in connection.execute(query)]
    blobs, source = _fetched(database, cache, connection, gallery, wanted)
    details = {"count": len(blobs), "bytes": sum(len(blob.data) for blob in blobs)}
    log.info("increments loaded", extra={"gallery": gallery.name, "source": source, **details})
    found = [archive.loads_increment(blob.data) for blob in blobs]
    return list(filter(None, found)) if all(found) else None


def _fetched(
    database: Database,
    cache: Cache | None,
    connection: sa.Connection,
    gallery: Gallery,
    wanted: Iterable[tuple[int, str]],
) -> tuple[list[Blob], str]:
    """By token and digest. What Redis lacked is put there, and then swept as in `share`."""
    blobs, source = [], "redis"
    key_id = sealing.state(connection).key_id
    for token, digest in wanted:
        entry = Entry(gallery.id, digest, key_id)
        if not (blob := cache.get(entry, database.sealer) if cache else None):
            blob, source = chunks.whole(connection, gallery.id, token), "database"
            if cache:
                cache.put(entry, database.sealer, blob.chunks())
        blobs.append(blob)
    if cache and source == "database":
        sweep(database, cache, gallery.id)
    return blobs, source


def share(database: Database, cache: Cache, gallery: Gallery, token: int, digest: str) -> None:
    """Caches what a fit published. It may be replaced and erased meanwhile, hence the sweep."""
    with database.read() as connection:
        entry = Entry(gallery.id, digest, sealing.state(connection).key_id)
    cache.put(entry, database.sealer, chunks.one_by_one(database, gallery.id, token))
    sweep(database, cache, gallery.id)


_IN_USE = sa.union_all(
    sa.select(galleries.c.id, galleries.c.model_digest),
    sa.select(tables.increments.c.gallery_id, tables.increments.c.digest),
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
