"""A whole database as one file, and back. docs/deployment.md has the format.

Tables are reflected, not taken from `tables`, because either side may be at an earlier revision.
Sealed values are opened on the way out and sealed on the way in, so a backup needs no sealing key.
"""

import base64
import gzip
import hashlib
import json
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from itertools import islice
from typing import Any, BinaryIO

import sqlalchemy as sa
from alembic import command, config, script

from eigengate.store import schema, sealing, tables
from eigengate.store.database import Database
from eigengate.store.errors import Conflict, NotFound, StoreError
from eigengate.store.records import audit
from eigengate.store.sealing_keys import KeySource

FORMAT = "eigengate-backup"
VERSION = 1

_LONGEST_LINE = 64 << 20
# Rows in memory at once. One may hold a megabyte of a model.
_BATCH = 64
# They describe one database, and no backup of it.
_OWN = schema.VERSION.name, tables.sealing.name
_SQLITE_SEQUENCES = sa.table("sqlite_sequence", sa.column("name"), sa.column("seq"))

Counts = dict[str, int]
Source = Callable[[], AbstractContextManager[BinaryIO]]
"""Opens a backup at its start."""


def write(url: str, file: BinaryIO, keys: KeySource | None = None) -> Counts:
    """Writes one snapshot of a database that may be in use. Returns each table's rows."""
    counts: Counts = {}
    digest = hashlib.sha256()
    with (
        Database(url, keys, read_only=True) as database,
        database.read() as connection,
        gzip.GzipFile("", "wb", compresslevel=1, fileobj=file) as packed,
    ):
        for record in _snapshot(connection, counts):
            line = _line(record)
            digest.update(line)
            packed.write(line)
        packed.write(_checksum(digest.hexdigest()))
    return counts


def rewound(file: BinaryIO) -> Source:
    def source() -> AbstractContextManager[BinaryIO]:
        file.seek(0)
        return nullcontext(file)

    return source


def restore(url: str, source: Source, keys: KeySource | None = None) -> Counts:
    """Fills an empty database and migrates it, in one transaction. Returns each table's rows."""
    migrations = config.Config()
    migrations.set_main_option("script_location", "eigengate.store:migrations")
    # A first pass, so that damage is reported as such, and before the database is touched.
    records = _records(source)
    revision = next(records).get("revision")
    for _ in records:
        pass
    known = script.ScriptDirectory.from_config(migrations).walk_revisions()
    if revision not in [one.revision for one in known]:
        raise _too_new(f"schema revision {revision}")

    with _Unmigrated(url, keys) as database, database.setting_up() as connection:
        migrations.attributes["connection"] = connection
        _drop_unused_schema(connection)
        command.upgrade(migrations, revision)
        try:
            counts = _load(connection, islice(_records(source), 1, None))
        except (sa.exc.IntegrityError, sa.exc.DataError) as error:
            cause = str(error.orig).partition("\n")[0]
            raise _damaged(f"the database refuses a row: {cause}") from error
        except (LookupError, TypeError, ValueError) as error:
            raise _damaged(f"it does not fit schema revision {revision}: {error!r}") from error
        command.upgrade(migrations, "head")
        for table in tables.metadata.sorted_tables:
            if "lease_until" in table.c:
                connection.execute(table.update().values(lease_until=None))
        sealing.begin(connection)
        audit.add(connection, audit.Kind.RESTORED, None, {"revision": revision})
    return counts


class _Unmigrated(Database):
    """Leaves the schema to `restore`, which must first build the backup's own revision."""

    def _migrate(self) -> None:
        pass


def _reflect(connection: sa.Connection) -> dict[str, sa.Table]:
    """The tables of records, each after those that it refers to."""
    metadata = sa.MetaData()
    metadata.reflect(connection)
    return {one.name: one for one in metadata.sorted_tables if one.name not in _OWN}


def _snapshot(connection: sa.Connection, counts: Counts) -> Iterator[object]:
    if (revision := schema.revision(connection)) is None:
        raise NotFound("DATABASE_EMPTY", "the database holds no Eigengate tables")
    yield {"format": FORMAT, "version": VERSION, "revision": revision}
    sealer = sealing.of(connection)
    for name, table in _reflect(connection).items():
        kept = [~deleted for deleted in _deleted(table)]
        counting = sa.select(sa.func.count()).select_from(table).where(*kept)
        count = counts[name] = connection.scalar(counting) or 0
        last_id = _last_id(connection, table)
        yield {"table": name, "columns": table.c.keys(), "rows": count, "last_id": last_id}
        # As text, a JSON null stays apart from SQL's NULL.
        columns = (sa.cast(c, sa.Text) if isinstance(c.type, sa.JSON) else c for c in table.c)
        query = sa.select(*columns).where(*kept).order_by(*table.primary_key)
        for row in connection.execute(query.execution_options(yield_per=_BATCH)):
            opened = _recoded(name, dict(zip(table.c.keys(), row, strict=True)), sealer.open)
            yield [
                base64.b64encode(v).decode() if isinstance(v, bytes) else v for v in opened.values()
            ]


def _recoded(
    table: str, row: dict[str, Any], code: Callable[[bytes, str], bytes]
) -> dict[str, Any]:
    """The row, with `code` applied to each value that is sealed and to its place."""
    for one in sealing.BY_TABLE.get(table, ()):
        if isinstance(row[one.name], bytes):  # Before revision 0012, a webhook's secret is text.
            row[one.name] = code(row[one.name], one.place(*(row[name] for name in one.bound)))
    return row


def _deleted(table: sa.Table) -> Iterator[sa.ColumnElement[bool]]:
    """The conditions under which a row is part of a deleted gallery, and only awaits removal."""
    if table.name == tables.galleries.name and "deleted" in table.c:
        yield table.c.deleted
    for key in table.foreign_keys:
        if key.ondelete == "CASCADE":
            for deleted in _deleted(key.column.table):
                yield sa.exists().where(key.column == key.parent, deleted)


def _load(connection: sa.Connection, records: Iterator[Any]) -> Counts:
    counts: Counts = {}
    waiting = _reflect(connection)
    seal = partial(sealing.of(connection).seal, sealing.newest_key(connection))
    for heading in records:
        table = waiting.pop(heading["table"])
        columns = [table.c[name] for name in heading["columns"]]
        # Without types, values reach the driver as they are, and JSON is not encoded twice.
        insert = sa.table(table.name, *(sa.column(one.name) for one in columns)).insert()
        rows = (
            {one.name: _value(one, value) for one, value in zip(columns, row, strict=True)}
            for row in islice(records, heading["rows"])
        )
        while batch := list(islice(rows, _BATCH)):
            connection.execute(insert, [_recoded(table.name, row, seal) for row in batch])
        if heading["last_id"]:
            _continue_after(connection, table, heading["last_id"])
        counts[table.name] = heading["rows"]
    if waiting:
        raise _damaged(f"it lacks the tables {', '.join(waiting)}")
    return counts


def _value(column: sa.Column[Any], value: Any) -> object:
    binary = value is not None and isinstance(column.type, sa.LargeBinary)
    return base64.b64decode(value, validate=True) if binary else value


def _drop_unused_schema(connection: sa.Connection) -> None:
    """Removes what a server's first start leaves, and refuses anything more."""
    try:
        schema.revision(connection)
    except StoreError as error:
        raise _not_empty(str(error)) from error
    for name, table in reversed(_reflect(connection).items()):
        if name not in tables.metadata.tables:
            raise _not_empty(f"it has a table {name}")
        if connection.dialect.name == "postgresql":
            # Else a running server could commit a row between the look and the drop.
            connection.exec_driver_sql(f'LOCK TABLE "{name}"')
        rows = sa.exists().select_from(table)
        if name == tables.api_keys.name:
            # A server registers the key in its configuration again at each start.
            rows = rows.where(~table.c.configured | table.c.revoked_at.is_not(None))
        if name != tables.clock.name and connection.scalar(sa.select(rows)):
            raise _not_empty(f"its table {name} has rows")
        table.drop(connection)
    for name in _OWN:
        connection.exec_driver_sql(f"DROP TABLE IF EXISTS {name}")


def _last_id(connection: sa.Connection, table: sa.Table) -> int | None:
    """The highest id that the table ever gave out, even to a row that is gone."""
    if table.autoincrement_column is None:
        return None
    if connection.dialect.name == "postgresql":
        query = sa.select(sa.func.pg_sequence_last_value(_sequence(table)))
    else:
        query = sa.select(_SQLITE_SEQUENCES.c.seq).where(_SQLITE_SEQUENCES.c.name == table.name)
    last: int | None = connection.scalar(query)
    return last


def _continue_after(connection: sa.Connection, table: sa.Table, last_id: int) -> None:
    if connection.dialect.name == "postgresql":
        connection.execute(sa.select(sa.func.setval(_sequence(table), last_id)))
    else:
        connection.execute(_SQLITE_SEQUENCES.delete().where(_SQLITE_SEQUENCES.c.name == table.name))
        connection.execute(_SQLITE_SEQUENCES.insert().values(name=table.name, seq=last_id))


def _sequence(table: sa.Table) -> sa.ColumnElement[Any]:
    return sa.func.pg_get_serial_sequence(table.name, table.primary_key.columns[0].name)


def _line(record: object) -> bytes:
    return json.dumps(record, separators=(",", ":")).encode() + b"\n"


def _checksum(sha256: str) -> bytes:
    return _line({"sha256": sha256})


def _records(source: Source) -> Iterator[Any]:
    """The header and all that follows it. Running to the end proves the checksum."""
    try:
        with source() as file, gzip.GzipFile(mode="rb", fileobj=file) as packed:
            first = packed.readline(_LONGEST_LINE)
            header = json.loads(first)
            if not isinstance(header, dict) or header.get("format") != FORMAT:
                raise _damaged("it has no backup's header")
            if header.get("version") != VERSION:
                raise _too_new(f"format version {header.get('version')}")
            yield header
            digest = hashlib.sha256(first)
            while (line := packed.readline(_LONGEST_LINE)) != _checksum(digest.hexdigest()):
                if not line:
                    raise _damaged("its checksum is wrong or missing")
                digest.update(line)
                yield json.loads(line)
            if packed.read(1):
                raise _damaged("data follows its checksum")
    except EOFError as error:
        raise _damaged("it is cut short") from error
    except (gzip.BadGzipFile, zlib.error, ValueError, RecursionError) as error:
        raise _damaged(str(error)) from error


def _damaged(cause: str) -> StoreError:
    return StoreError("BAD_BACKUP", f"the file is damaged or is no Eigengate backup: {cause}")


def _too_new(what: str) -> StoreError:
    return StoreError("BACKUP_TOO_NEW", f"the backup has {what}, which needs a later Eigengate")


def _not_empty(cause: str) -> Conflict:
    return Conflict("DATABASE_NOT_EMPTY", f"restore needs an empty database, but {cause}")
