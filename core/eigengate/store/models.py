"""Reading a published model: from Redis if it is there, else from SQL."""

import logging

import sqlalchemy as sa

from eigengate.recognition import archive
from eigengate.recognition.model import Model
from eigengate.store import fits
from eigengate.store.cache import Cache
from eigengate.store.galleries import Gallery

log = logging.getLogger(__name__)


def load(connection: sa.Connection, gallery: Gallery, cache: Cache | None) -> Model | None:
    """The model of `gallery`, which must have been read in the same transaction."""
    if gallery.model_digest is None:
        return None
    blob = cache.get(gallery.id, gallery.model_digest) if cache else None
    source = "redis" if blob else "database"
    if blob is None:
        blob = fits.published(connection, gallery)
        if cache:
            cache.put(gallery.id, blob)
    log.info("model loaded", extra={"gallery": gallery.name, "source": source})
    return archive.loads(blob.data)
