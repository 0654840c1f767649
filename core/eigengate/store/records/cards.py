"""Cards. A number has one holder in a gallery, and a blocked one outlives its holder."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice

import sqlalchemy as sa

from eigengate.store.database import Row
from eigengate.store.records.details import Details
from eigengate.store.tables import cards as table
from eigengate.store.tables import people

# Both databases limit the parameters of a statement.
_A_QUERY = 10_000
_WANTED = sa.bindparam("wanted", expanding=True, type_=sa.types.NullType())
_BY_NUMBER = (
    sa.select(table, people.c.person_id)
    .outerjoin(people)
    .where(table.c.gallery_id == sa.bindparam("gallery"), table.c.number.in_(_WANTED))
)
_BY_HOLDER = table.select().where(table.c.person_key.in_(_WANTED)).order_by(table.c.position)


@dataclass(frozen=True)
class Card:
    number: str
    holder_key: int | None
    holder_id: str | None
    blocked: bool


def _rows(
    connection: sa.Connection, query: sa.Executable, wanted: Iterable[object], **more: object
) -> Iterator[Row]:
    left = iter(wanted)
    while some := list(islice(left, _A_QUERY)):
        yield from connection.execute(query, {"wanted": some, **more})


def find(connection: sa.Connection, gallery_id: str, numbers: Iterable[str]) -> dict[str, Card]:
    return {
        row.number: Card(row.number, row.person_key, row.person_id, row.blocked)
        for row in _rows(connection, _BY_NUMBER, numbers, gallery=gallery_id)
    }


def of_people(
    connection: sa.Connection, keys: Iterable[int]
) -> dict[int, tuple[tuple[str, ...], tuple[str, ...]]]:
    """Each person's cards in order, and those of them that are blocked."""
    found: dict[int, tuple[tuple[str, ...], tuple[str, ...]]] = dict.fromkeys(keys, ((), ()))
    for row in _rows(connection, _BY_HOLDER, found):
        held, blocked = found[row.person_key]
        found[row.person_key] = (*held, row.number), blocked + (row.number,) * row.blocked
    return found


def replace(connection: sa.Connection, gallery_id: str, holders: Mapping[int, Details]) -> None:
    """Gives people the cards in their details, by key. They may swap cards among themselves."""
    if holders:
        theirs = table.delete().where(table.c.person_key == sa.bindparam("person"))
        connection.execute(theirs, [{"person": key} for key in holders])
    rows = [
        {"person_key": key, "position": at, "number": card, "blocked": card in has.blocked_cards}
        for key, has in holders.items()
        for at, card in enumerate(has.held)
    ]
    if rows:
        connection.execute(table.insert().values(gallery_id=gallery_id), rows)


def disown_blocked(connection: sa.Connection, person_key: int) -> None:
    theirs = table.update().where(table.c.person_key == person_key, table.c.blocked)
    connection.execute(theirs.values(person_key=None))


def forget(connection: sa.Connection, gallery_id: str, number: str) -> None:
    these = table.c.gallery_id == gallery_id, table.c.number == number
    connection.execute(table.delete().where(*these))
