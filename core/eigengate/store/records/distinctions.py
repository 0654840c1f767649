"""Pairs of people who look alike, and were marked as different."""

from collections.abc import Collection

import sqlalchemy as sa

from eigengate.store.tables import distinctions as table


def of_people(connection: sa.Connection, keys: Collection[int]) -> set[tuple[int, int]]:
    """Each of these keys, paired with everyone whom they are not."""
    query = table.select().where(table.c.person_key.in_(keys))
    return {(row.person_key, row.other_key) for row in connection.execute(query)}


def mark(connection: sa.Connection, first: int, second: int, *, different: bool = True) -> None:
    pair = first, second
    both = table.c.person_key.in_(pair), table.c.other_key.in_(pair)
    connection.execute(table.delete().where(*both))
    if different:
        rows = [{"person_key": one, "other_key": other} for one, other in (pair, pair[::-1])]
        connection.execute(table.insert(), rows)
