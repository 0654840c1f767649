"""What follows a deletion: removing what is left of it, in steps too short to hold up a door."""

import time
from collections.abc import Iterator
from dataclasses import dataclass

import sqlalchemy as sa

from eigengate.store.database import Database
from eigengate.store.models import chunks, published
from eigengate.store.models.cache import KEEP_SECONDS, Cache
from eigengate.store.polling import stepping
from eigengate.store.records.faces import DELETIONS_A_TRANSACTION
from eigengate.store.records.galleries import KEPT_REMOVALS
from eigengate.store.tables import deleted_galleries, faces, galleries, people, removals

_REFITTED = sa.select(galleries.c.id, galleries.c.model_revision).where(
    galleries.c.erased_revision < galleries.c.deletion_revision,
    galleries.c.erased_revision < galleries.c.model_revision,
)
_EMPTIED = sa.select(deleted_galleries.c.id).where(
    ~deleted_galleries.c.erased, deleted_galleries.c.id.not_in(sa.select(galleries.c.id))
)
# A server that is as far behind as these loads the model anew, and needs no mask for them.
_SPENT_REMOVALS = (
    sa.select(removals.c.gallery_id, removals.c.revision)
    .join(galleries)
    .where(
        galleries.c.deleted | (removals.c.revision <= galleries.c.erased_revision - KEPT_REMOVALS)
    )
    .limit(500)
)


@dataclass(frozen=True)
class _Due:
    """Deletions that no row and no model holds any more."""

    refitted: frozenset[tuple[str, int]] = frozenset()
    emptied: frozenset[str] = frozenset()


class Eraser:
    """All of its progress but a scrub's is in the database, so after a crash it carries on."""

    def __init__(self, database: Database, cache: Cache | None) -> None:
        self._database, self._cache = database, cache
        self._scrubbed = _Due()
        self.step = stepping(self._round)

    def _round(self) -> Iterator[bool]:
        with self._database.read() as connection:
            unused = chunks.unused(connection)
            refitted = frozenset((id_, revision) for id_, revision in connection.execute(_REFITTED))
            due = _Due(refitted, frozenset(connection.scalars(_EMPTIED)))
            spent = _spent_rows(connection)
        if unused:
            with self._database.write() as connection:
                for statement in unused:
                    connection.execute(statement)
            yield True
            return
        if spent is not None:
            with self._database.write() as connection:
                connection.execute(spent)
        if due != _Due():
            # One scrub serves all that is due, and is not repeated while Redis is away.
            if due != self._scrubbed:
                yield from self._database.scrub()
                self._scrubbed = due
            if self._cache is None or published.sweep(self._database, self._cache):
                self._record(due)
        yield spent is not None

    def _record(self, due: _Due) -> None:
        with self._database.write() as connection:
            for gallery_id, revision in sorted(due.refitted):
                behind = galleries.c.id == gallery_id, galleries.c.erased_revision < revision
                erased = galleries.update().where(*behind).values(erased_revision=revision)
                connection.execute(erased)
            done = deleted_galleries.update().where(deleted_galleries.c.id.in_(due.emptied))
            connection.execute(done.values(erased=True))


def _spent_rows(connection: sa.Connection) -> sa.Delete | None:
    """A statement that deletes a few of the rows that nothing needs."""
    if spent := connection.execute(_SPENT_REMOVALS).all():
        gallery_id = spent[0].gallery_id
        revisions = [row.revision for row in spent if row.gallery_id == gallery_id]
        these = removals.c.gallery_id == gallery_id, removals.c.revision.in_(revisions)
        return removals.delete().where(*these)
    if deleted := connection.scalar(sa.select(galleries.c.id).where(galleries.c.deleted).limit(1)):
        return _part_of(connection, deleted)
    # By then, Redis has let go of whatever was cached for them.
    old = deleted_galleries.c.erased, deleted_galleries.c.deleted_at < time.time() - KEEP_SECONDS
    ids = connection.scalars(sa.select(deleted_galleries.c.id).where(*old).limit(500)).all()
    return deleted_galleries.delete().where(deleted_galleries.c.id.in_(ids)) if ids else None


def _part_of(connection: sa.Connection, gallery_id: str) -> sa.Delete:
    """Deletes a few of a gallery's faces or people, or once it has none, the gallery."""
    few = DELETIONS_A_TRANSACTION
    some = sa.select(people.c.key).where(people.c.gallery_id == gallery_id)
    keys = connection.scalars(some.order_by(people.c.revision).limit(few)).all()
    if not keys:
        return galleries.delete().where(galleries.c.id == gallery_id)
    theirs = sa.select(faces.c.id).where(faces.c.person_key.in_(keys))
    face_ids = connection.scalars(theirs.limit(few + 1)).all()
    if len(face_ids) > few:
        return faces.delete().where(faces.c.id.in_(face_ids[:few]))
    return people.delete().where(people.c.key.in_(keys))
