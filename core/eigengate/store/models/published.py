"""Published models: read from Redis if they are there, and swept from it once replaced."""

import logging

import sqlalchemy as sa

from eigengate.recognition import archive
from eigengate.recognition.model import FittedModel
from eigengate.store.database import Database
from eigengate.store.models import fits
from eigengate.store.models.blob import Blob
from eigengate.store.models.cache import Cache
from eigengate.store.records.galleries import Gallery
from eigengate.store.tables import deleted_galleries, galleries

log = logging.getLogger(__name__)


def read(connection: sa.Connection, gallery: Gallery) -> FittedModel | None:
    """The model of `gallery`, which must have been read in the same transaction."""
    if gallery.model_digest is None:
        return None
    return archive.loads(fits.published(connection, gallery).data)


def load(
    database: Database, cache: Cache | None, connection: sa.Connection, gallery: Gallery
) -> tuple[FittedModel, str] | None:
    """As `read`, through the cache. It also says where the model came from."""
    if gallery.model_digest is None:
        return None
    blob = cache.get(gallery.id, gallery.model_digest) if cache else None
    source = "redis" if blob else "database"
    if blob is None:
        blob = fits.published(connection, gallery)
        if cache:
            share(database, cache, gallery, blob)
    log.info("model loaded", extra={"gallery": gallery.name, "source": source})
    return archive.loads(blob.data), source


def share(database: Database, cache: Cache, gallery: Gallery, blob: Blob) -> None:
    """Caches a model. It may have been replaced and erased meanwhile, hence the sweep."""
    cache.put(gallery.id, blob)
    sweep(database, cache, gallery.id)


def sweep(database: Database, cache: Cache, *ours: str) -> bool:
    """Deletes every cached model of this database but the published ones. False without Redis.

    `ours` are ids of its galleries that the database may have forgotten.
    """
    if (cached := cache.models()) is None:
        return False
    # Read after the listing, so that no model listed can be newer than these.
    with database.read() as connection:
        ids = sa.select(deleted_galleries.c.id, sa.null())
        rows = connection.execute(
            sa.select(galleries.c.id, galleries.c.model_digest).union_all(ids)
        )
        current = dict.fromkeys(ours) | {row[0]: row[1] for row in rows}
    return cache.delete(
        key
        for (gallery_id, digest), keys in cached.items()
        if current.get(gallery_id, digest) != digest
        for key in keys
    )
