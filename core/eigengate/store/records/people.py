"""The people of a gallery. A change needs the gallery locked: see `galleries.get`."""

import json
import time
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import sqlalchemy as sa

from eigengate.store import paging, tables, text
from eigengate.store.database import Row
from eigengate.store.errors import Conflict, NotFound
from eigengate.store.records import cards, former_ids, galleries
from eigengate.store.records.details import Details, Imported
from eigengate.store.records.failures import Failures
from eigengate.store.records.galleries import Gallery
from eigengate.store.tables import people as table
from eigengate.store.tables import removals


@dataclass(frozen=True)
class Person:
    key: int
    person_id: str
    faces: int
    created_at: float
    details: Details
    failures: Failures
    revision: int = 0
    imported: Imported = Imported()  # noqa: RUF009


@dataclass(frozen=True)
class Edit:
    """New details for a person, who has no `key` if they are new."""

    person_id: str
    key: int | None
    before: Details
    after: Details

    @classmethod
    def of(cls, person: Person, after: Details) -> Self:
        return cls(person.person_id, person.key, person.details, after)


def _record(row: Row, held: tuple[str, ...], blocked: tuple[str, ...]) -> Person:
    state = Details.of(row, held, blocked), Failures.of(row), row.revision, Imported.of(row)
    return Person(row.key, row.person_id, row.faces, row.created_at, *state)


def _records(connection: sa.Connection, rows: Iterable[Row]) -> list[Person]:
    keyed = {row.key: row for row in rows}
    return [_record(keyed[key], *has) for key, has in cards.of_people(connection, keyed).items()]


def normalized(person_id: str) -> str:
    return text.name(person_id, "the person's id")


_BY_ID = table.select().where(
    table.c.gallery_id == sa.bindparam("gallery"), table.c.person_id == sa.bindparam("person")
)


def find(connection: sa.Connection, gallery: Gallery, person_id: str) -> Person | None:
    wanted = {"gallery": gallery.id, "person": normalized(person_id)}
    return next(iter(_records(connection, connection.execute(_BY_ID, wanted))), None)


def get(connection: sa.Connection, gallery: Gallery, person_id: str) -> Person:
    if person := find(connection, gallery, person_id):
        return person
    raise NotFound("PERSON_NOT_FOUND", f"the gallery {gallery.name!r} has no person {person_id!r}")


def create(connection: sa.Connection, gallery: Gallery, person_id: str) -> Person:
    person_id = normalized(person_id)
    values = {
        "gallery_id": gallery.id,
        "person_id": person_id,
        "search_text": text.folded(person_id),
        "sort_text": text.sortable(None, person_id),
        "created_at": time.time(),
    }
    try:
        row = connection.execute(table.insert().returning(table), values).one()
    except sa.exc.IntegrityError:
        raise _exists(gallery, person_id) from None
    galleries.count_people(connection, gallery, 1)
    return _record(row, (), ())


def _exists(gallery: Gallery, person_id: str) -> Conflict:
    message = f"the gallery {gallery.name!r} has a person {person_id!r} already"
    return Conflict("PERSON_EXISTS", message)


def rename(connection: sa.Connection, gallery: Gallery, person: Person, new_id: str) -> None:
    values = {"person_id": new_id, **person.details.columns(new_id)}
    try:
        connection.execute(_UPDATE, {"person": person.key, **values})
    except sa.exc.IntegrityError:
        raise _exists(gallery, new_id) from None
    former_ids.add(connection, gallery, person.person_id)


class Name(NamedTuple):
    person_id: str
    display_name: str


def names(connection: sa.Connection, keys: Collection[int]) -> dict[int, Name]:
    """Of those who still exist."""
    rows = connection.execute(_NAMES, {"keys": list(keys)})
    return {row.key: Name(row.person_id, row.display_name or "") for row in rows}


_NAMES = sa.select(table.c.key, table.c.person_id, table.c.display_name).where(
    table.c.key.in_(sa.bindparam("keys", expanding=True))
)


def having_ids(connection: sa.Connection, gallery: Gallery, ids: Collection[str]) -> list[Person]:
    these = table.c.gallery_id == gallery.id, table.c.person_id.in_(ids)
    return _records(connection, connection.execute(table.select().where(*these)))


def ids(connection: sa.Connection, gallery: Gallery) -> Iterable[str]:
    return connection.scalars(sa.select(table.c.person_id).where(table.c.gallery_id == gallery.id))


def imported_but(connection: sa.Connection, gallery: Gallery, ids: Collection[str]) -> list[Person]:
    """Those whom an import has ever listed, without these."""
    others = table.c.gallery_id == gallery.id, table.c.imported, table.c.person_id.not_in(ids)
    query = table.select().where(*others).order_by(table.c.person_id)
    return _records(connection, connection.execute(query))


def by_key(connection: sa.Connection, key: int) -> Person | None:
    return next(iter(_records(connection, connection.execute(_BY_KEY, {"person": key}))), None)


_BY_KEY = table.select().where(table.c.key == sa.bindparam("person"))
_LOCKING = _BY_KEY.with_for_update()
_UPDATE = table.update().where(table.c.key == sa.bindparam("person"))


def locked(connection: sa.Connection, key: int) -> Person | None:
    """The person as they now are, and will stay until the transaction ends."""
    return next(iter(_records(connection, connection.execute(_LOCKING, {"person": key}))), None)


def save(connection: sa.Connection, gallery: Gallery, edits: Sequence[Edit]) -> list[int]:
    """Creates or changes people, ends their lockouts, and returns their keys in order.

    The ids are normalized, and no card may end up with two holders.
    """
    unlocked, changed = Failures().columns(), [one for one in edits if one.key]
    if changed:
        rows = [
            {"person": one.key, **one.after.columns(one.person_id), **unlocked} for one in changed
        ]
        connection.execute(_UPDATE, rows)
    keys: dict[str, int] = {}
    if new := [one for one in edits if not one.key]:
        shared = {"gallery_id": gallery.id, "created_at": time.time()}
        rows = [
            {**shared, "person_id": one.person_id, **one.after.columns(one.person_id)}
            for one in new
        ]
        inserted = connection.execute(
            table.insert().returning(table.c.person_id, table.c.key), rows
        )
        keys = {row.person_id: row.key for row in inserted}
        galleries.count_people(connection, gallery, len(new))
    saved = {one.key or keys[one.person_id]: one for one in edits}
    holders = {
        key: one.after
        for key, one in saved.items()
        if (one.before.held, one.before.blocked_cards) != (one.after.held, one.after.blocked_cards)
    }
    cards.replace(connection, gallery.id, holders)
    return list(saved)


def set_imported(connection: sa.Connection, keyed: Mapping[int, Imported]) -> None:
    if keyed:
        connection.execute(_UPDATE, [{"person": key, **x.columns()} for key, x in keyed.items()])


def set_failures(connection: sa.Connection, person: Person, failures: Failures) -> None:
    connection.execute(_UPDATE, {"person": person.key, **failures.columns()})


def without_consent(
    connection: sa.Connection, now: float, limit: int = 100
) -> list[tuple[str, int]]:
    """The gallery's name and the key of people whose consent has run out."""
    query = sa.select(tables.galleries.c.name, table.c.key).join_from(table, tables.galleries)
    due = query.where(table.c.consent_until <= now, ~tables.galleries.c.deleted)
    return [(row.name, row.key) for row in connection.execute(due.limit(limit))]


def page(
    connection: sa.Connection,
    gallery: Gallery,
    wanted: paging.Paging,
    search: str = "",
    *,
    by_name: bool = False,
) -> paging.Page[Person]:
    query = table.select().where(table.c.gallery_id == gallery.id)
    for word in text.folded(text.clean(search, "the search")).replace(",", " ").split():
        query = query.where(table.c.search_text.contains(word, autoescape=True))
    order = table.c.sort_text if by_name else table.c.person_id
    rows = paging.fetch(connection, query, order, wanted, lambda row: row)
    return paging.Page(_records(connection, rows.items), rows.next_token)


def delete(connection: sa.Connection, gallery: Gallery, person: Person) -> int:
    """Deletes a person with their faces, and returns the gallery's new revision.

    Their blocked cards stay blocked, and their id becomes a former one.
    """
    revision = galleries.bump(
        connection, gallery, people=-1, faces=-person.faces, erasing=person.key
    )
    cards.disown_blocked(connection, person.key)
    former_ids.add(connection, gallery, person.person_id)
    connection.execute(table.delete().where(table.c.key == person.key))
    return revision


_COUNT_FACES = (
    table.update()
    .where(table.c.key == sa.bindparam("person"))
    .values(faces=table.c.faces + sa.bindparam("more"), revision=sa.bindparam("at"))
)


def count_faces(connection: sa.Connection, gallery: Gallery, person: Person, more: int) -> int:
    """Records that a person gained or lost faces, and returns the gallery's new revision."""
    revision = galleries.bump(
        connection, gallery, faces=more, erasing=person.key if more < 0 else None
    )
    connection.execute(_COUNT_FACES, {"person": person.key, "more": more, "at": revision})
    return revision


_CHANGED = sa.union_all(
    *(
        sa.select(key).where(
            key.table.c.gallery_id == sa.bindparam("gallery"),
            key.table.c.revision > sa.bindparam("since"),
        )
        for key in (table.c.key, removals.c.person_key)
    )
)


def changed_since(connection: sa.Connection, gallery: Gallery, revision: int) -> list[int]:
    """The keys of those who were deleted, or whose faces changed, after `revision`."""
    return list(connection.scalars(_CHANGED, {"gallery": gallery.id, "since": revision}))


def erased_since(connection: sa.Connection, gallery: Gallery, revision: int) -> list[int]:
    """The keys of those who were deleted, or lost a face, after `revision`."""
    later = removals.c.gallery_id == gallery.id, removals.c.revision > revision
    return list(connection.scalars(sa.select(removals.c.person_key).where(*later)))


def groups(connection: sa.Connection, gallery: Gallery) -> list[str]:
    """The groups that anyone is in, in order."""
    lists = sa.select(sa.cast(table.c.groups, sa.Text)).distinct()
    lists = lists.where(table.c.gallery_id == gallery.id)
    return sorted({name for held in connection.scalars(lists) for name in json.loads(held or "[]")})
