"""Galleries, and the revision that orders every change to one."""

import secrets
import time
import uuid
from collections.abc import Collection
from dataclasses import asdict, dataclass

import sqlalchemy as sa

from eigengate.recognition.settings import GallerySettings
from eigengate.recognition.summary import Summary
from eigengate.store import paging, text
from eigengate.store.database import Row
from eigengate.store.errors import Conflict, NotFound
from eigengate.store.tables import deleted_galleries, removals
from eigengate.store.tables import galleries as table

KEPT_REMOVALS = 10_000
"""For so many revisions after its erasure, a server can still learn of a deletion."""


@dataclass(frozen=True)
class Progress:
    stage: str
    fraction: float


@dataclass(frozen=True)
class Gallery:
    """A row of `tables.galleries`, which explains the fields."""

    id: str
    name: str
    settings: GallerySettings
    extractor: str
    created_at: float
    people: int
    faces: int
    revision: int
    deletion_revision: int
    erased_revision: int
    train_revision: int
    fits: int
    model_revision: int
    model_token: int
    shard_token: int
    model_digest: str | None
    model: Summary | None
    progress: Progress | None
    failed_revision: int
    fit_error: str | None

    @property
    def many_changes(self) -> int:
        """Beyond this, starting afresh is no dearer than taking them in one by one."""
        return max(2000, self.people // 20)


def record(row: Row) -> Gallery:
    fitting = row.lease_until is not None and row.lease_until > time.time()
    return Gallery(
        id=row.id,
        name=row.name,
        settings=GallerySettings.parse(row.settings),
        extractor=row.extractor,
        created_at=row.created_at,
        people=row.people,
        faces=row.faces,
        revision=row.revision,
        deletion_revision=row.deletion_revision,
        erased_revision=row.erased_revision,
        train_revision=row.train_revision,
        fits=row.fits,
        model_revision=row.model_revision,
        model_token=row.model_token,
        shard_token=row.shard_token,
        model_digest=row.model_digest,
        model=Summary.parse(row.model_summary) if row.model_summary else None,
        progress=Progress(row.fit_stage, row.fit_fraction) if fitting else None,
        failed_revision=row.failed_revision,
        fit_error=row.fit_error,
    )


def create(
    connection: sa.Connection, name: str, settings: GallerySettings, extractor: str
) -> Gallery:
    now = time.time()
    insert = table.insert().values(
        id=uuid.uuid4().hex,
        hash_key=secrets.token_hex(32),
        name=text.name(name, "the gallery's name"),
        settings=asdict(settings),
        extractor=extractor,
        created_at=now,
        changed_at=now,
    )
    try:
        return record(connection.execute(insert.returning(table)).one())
    except sa.exc.IntegrityError:
        raise Conflict("GALLERY_EXISTS", f"a gallery named {name!r} exists already") from None


_BY_NAME = table.select().where(table.c.name == sa.bindparam("name"))
_LOCKING = _BY_NAME.with_for_update()


def get(connection: sa.Connection, name: str, *, lock: bool = False) -> Gallery:
    """The gallery of that name. Every change to a gallery locks it first, so they take turns."""
    wanted = {"name": text.name(name, "the gallery's name")}
    if row := connection.execute(_LOCKING if lock else _BY_NAME, wanted).first():
        return record(row)
    raise NotFound("GALLERY_NOT_FOUND", f"there is no gallery named {name!r}")


def again(connection: sa.Connection, gallery: Gallery, *, lock: bool = False) -> Gallery:
    """The present state of `gallery`, and never that of a successor with its name."""
    now = get(connection, gallery.name, lock=lock)
    if now.id != gallery.id:
        raise NotFound("GALLERY_NOT_FOUND", f"the gallery {gallery.name!r} was deleted")
    return now


def page(
    connection: sa.Connection, wanted: paging.Paging, only: Collection[str] = ()
) -> paging.Page[Gallery]:
    query = table.select().where(~table.c.deleted)
    if only:
        query = query.where(table.c.name.in_(only))
    return paging.fetch(connection, query, table.c.name, wanted, record)


def extractors(connection: sa.Connection, _: None = None) -> list[str]:
    """Those that any gallery has. The unused argument suits `Database.confirm`."""
    return list(connection.scalars(sa.select(table.c.extractor).where(~table.c.deleted).distinct()))


def delete(connection: sa.Connection, gallery: Gallery) -> None:
    """Hides a gallery and frees its name. `erasure` removes its rows, a few at a time."""
    _set(
        connection,
        gallery,
        deleted=True,
        name=gallery.id.ljust(text.MAX_LENGTH + 1, "-"),  # Too long to be anyone's.
        # No refit or erasure is due, a fit under way loses its claim, and no model is in use.
        revision=0,
        deletion_revision=0,
        fit_token=table.c.fit_token + 1,
        lease_until=None,
        model_token=0,
        shard_token=0,
        model_digest=None,
    )
    remembered = {"id": gallery.id, "erased": False, "deleted_at": time.time()}
    connection.execute(deleted_galleries.insert(), remembered)


_BUMP = (
    table.update()
    .where(table.c.id == sa.bindparam("gallery_id"))
    .values(
        revision=table.c.revision + 1,
        people=table.c.people + sa.bindparam("more_people"),
        faces=table.c.faces + sa.bindparam("more_faces"),
        changed_at=sa.bindparam("now"),
        stale_since=sa.func.coalesce(table.c.stale_since, sa.bindparam("now")),
    )
    .returning(table.c.revision)
)


def bump(
    connection: sa.Connection,
    gallery: Gallery,
    *,
    people: int = 0,
    faces: int = 0,
    erasing: int | None = None,
) -> int:
    """Counts a change, which makes a refit due, and returns the new revision.

    `erasing` is the key of someone who lost a face or was deleted.
    """
    change = {"gallery_id": gallery.id, "more_people": people, "more_faces": faces}
    revision: int = connection.execute(_BUMP, {**change, "now": time.time()}).scalar_one()
    if erasing is not None:
        _set(connection, gallery, deletion_revision=revision)
        removal = {"revision": revision, "person_key": erasing, "created_at": time.time()}
        connection.execute(removals.insert(), {"gallery_id": gallery.id, **removal})
    return revision


def count_people(connection: sa.Connection, gallery: Gallery, more: int) -> None:
    """Counts people who have no faces yet, and so need no refit."""
    _set(connection, gallery, people=table.c.people + more)


def retrain(
    connection: sa.Connection, gallery: Gallery, settings: GallerySettings, extractor: str
) -> int:
    """Asks for a fit from scratch, due at once, and returns the revision that it must reach."""
    revision = bump(connection, gallery)
    due_now = {"train_revision": revision, "retry_at": None}
    _set(connection, gallery, settings=asdict(settings), extractor=extractor, **due_now)
    return revision


def _set(connection: sa.Connection, gallery: Gallery, **values: object) -> None:
    connection.execute(table.update().where(table.c.id == gallery.id).values(**values))
