"""The last step of a deletion, once a model fitted without what was deleted is published."""

import sqlalchemy as sa

from eigengate.store.database import Database
from eigengate.store.models import fits, published
from eigengate.store.models.cache import Cache
from eigengate.store.tables import deleted_galleries, galleries

_REFITTED = sa.select(galleries.c.id, galleries.c.model_revision).where(
    galleries.c.erased_revision < galleries.c.deletion_revision,
    galleries.c.erased_revision < galleries.c.model_revision,
)
_DELETED = sa.select(deleted_galleries.c.id).where(~deleted_galleries.c.erased)


def finish(database: Database, cache: Cache | None) -> bool:
    """Clears away old models, and only then records an erasure as done. True if more is to do."""
    with database.read() as connection:
        refitted, deleted = connection.execute(_REFITTED).all(), connection.scalars(_DELETED).all()
        unused = fits.unused_chunks(connection)
    if unused:
        with database.write() as connection:
            fits.delete_chunks(connection, unused)
        return True
    if not (refitted or deleted):
        return False
    # Redis being away is no reason to leave the log as it is.
    logged_no_more = database.empty_log()
    if not (logged_no_more and (cache is None or published.sweep(database, cache))):
        return False
    with database.write() as connection:
        for gallery_id, revision in refitted:
            behind = galleries.c.id == gallery_id, galleries.c.erased_revision < revision
            connection.execute(galleries.update().where(*behind).values(erased_revision=revision))
        done = deleted_galleries.update().where(deleted_galleries.c.id.in_(deleted))
        connection.execute(done.values(erased=True))
    return False
