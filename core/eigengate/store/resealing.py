"""Sealing what is in the clear or under an earlier key, in steps too short to hold up a door."""

import logging
from collections.abc import Iterator
from typing import Any

import sqlalchemy as sa

from eigengate.store import sealing, tables
from eigengate.store.database import Database
from eigengate.store.errors import Damaged
from eigengate.store.models import chunks
from eigengate.store.records import scrubs
from eigengate.store.records.faces import DELETIONS_A_TRANSACTION
from eigengate.store.sealing import Sealed
from eigengate.store.sealing_keys import header

log = logging.getLogger(__name__)

RowKey = tuple[Any, ...]


def reseal(database: Database) -> Iterator[bool]:
    """Yields after each step whether more can be done at once.

    Each value names its key, so a run that is cut off loses nothing, and the next one carries on.
    """
    with database.read() as connection:
        wanted = sealing.state(connection)
    if not wanted.earlier:
        return
    for columns in sealing.BY_TABLE.values():
        damaged, is_done = set[RowKey](), False
        while not is_done:  # A row that someone else had locked is left for the next pass.
            is_done = True
            for stale in _stale(database, columns, wanted.key_id):
                if stale := [key for key in stale if key not in damaged]:
                    with database.write() as connection:
                        if sealing.state(connection, hold=True) != wanted:
                            return
                        damaged.update(_seal(connection, columns, stale))
                    is_done = False
                yield True
    with database.write() as connection:
        request = scrubs.request(connection)
    while not database.confirm(scrubs.is_finished, request):
        yield False
    with database.write() as connection:
        sealing.finish(connection, wanted.key_id)
    log.info("sealing finished", extra={"sealing_key": wanted.key_id})


def _stale(database: Database, columns: list[Sealed], key_id: str) -> Iterator[list[RowKey]]:
    """Of each few rows in turn, those with a value that this key did not seal."""
    table, start = tables.metadata.tables[columns[0].table], header(key_id)
    starts = [sa.func.substr(table.c[one.name], 1, len(start)) for one in columns]
    few = chunks.A_TRANSACTION if "data" in table.c else DELETIONS_A_TRANSACTION
    query = rest = sa.select(*table.primary_key, *starts).order_by(*table.primary_key).limit(few)
    size = len(table.primary_key)
    while True:
        with database.read() as connection:
            rows = connection.execute(rest).all()
        if not rows:
            return
        yield [row[:size] for row in rows if set(row[size:]) != {start}]
        rest = query.where(sa.tuple_(*table.primary_key) > rows[-1][:size])


def _seal(connection: sa.Connection, columns: list[Sealed], keys: list[RowKey]) -> list[RowKey]:
    """Returns the rows that do not open. It waits for no row, so it can cause no deadlock."""
    table, damaged = tables.metadata.tables[columns[0].table], []
    codes = [(one, one.opener(connection), one.sealer(connection)) for one in columns]
    for key in keys:
        this = [column == x for column, x in zip(table.primary_key, key, strict=True)]
        query = table.select().where(*this).with_for_update(skip_locked=True)
        if not (row := connection.execute(query).mappings().first()):
            continue
        values = {}
        for one, opened, sealed in codes:
            bound = [row[name] for name in one.bound]
            try:
                values[one.name] = sealed(opened(row[one.name], *bound), *bound)
            except Damaged as error:
                log.error("value not sealed", extra={"cause": str(error)})
                damaged.append(key)
        if values:
            connection.execute(table.update().where(*this).values(values))
    return damaged
