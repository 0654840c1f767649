"""Bringing a database to this release's tables, or saying why that cannot be done."""

import sqlalchemy as sa

from eigengate.store import tables
from eigengate.store.errors import StoreError

VERSION = sa.table("alembic_version", sa.column("version_num"))

_MIGRATION_LOCK = 0x656967656E  # Any number that all servers agree on.
_IN_EVERY_RELEASE = {"galleries", "deleted_galleries", "model_chunks"}
_RIGHTS = ("SELECT", "INSERT", "UPDATE", "DELETE")


def revision(connection: sa.Connection) -> str | None:
    """The last migration that was applied, or None if Eigengate has no tables here."""
    names = set(sa.inspect(connection).get_table_names())
    if VERSION.name not in names:
        return None
    if not names >= _IN_EVERY_RELEASE:
        raise StoreError(
            "DATABASE_UNUSABLE",
            f"the database has another program's {VERSION.name} table; "
            "give Eigengate a database or a schema of its own",
        )
    found: str | None = connection.scalar(VERSION.select())
    return found


def migrate(connection: sa.Connection) -> None:
    postgresql = connection.dialect.name == "postgresql"
    if postgresql:
        connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
    found = revision(connection)
    if postgresql and found is None:
        _check_encoding(connection)
    if found != tables.REVISION:
        _upgrade(connection)
    if postgresql:
        _check_rights(connection)


def unusable(error: sa.exc.DBAPIError) -> StoreError:
    """What to report when the database refuses a statement that sets it up."""
    cause = str(error.orig).partition("\n")[0]
    if getattr(error.orig, "sqlstate", None) == "42501":  # insufficient_privilege
        cause += "; the role must own the database, or have CREATE on a schema and own its tables"
    return StoreError("DATABASE_UNUSABLE", f"the database cannot be set up: {cause}")


def _upgrade(connection: sa.Connection) -> None:
    if connection.dialect.name == "postgresql":  # Loading Alembic may take long on a busy machine.
        connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = '60s'")
    # Imported here because it is slow to load, and most starts have nothing to migrate.
    from alembic import command, config, util

    settings = config.Config()
    settings.set_main_option("script_location", "eigengate.store:migrations")
    settings.attributes["connection"] = connection
    try:
        command.upgrade(settings, "head")
    except util.CommandError as error:
        message = f"the database was written by a later Eigengate: {error}"
        raise StoreError("DATABASE_TOO_NEW", message) from error


def _check_encoding(connection: sa.Connection) -> None:
    encoding = connection.scalar(sa.select(sa.func.current_setting("server_encoding")))
    if encoding not in ("UTF8", "SQL_ASCII"):  # SQL_ASCII stores the UTF-8 that it is sent.
        message = f"the database's encoding, {encoding}, cannot hold every name; create it as UTF8"
        raise StoreError("DATABASE_UNUSABLE", message)


def _check_rights(connection: sa.Connection) -> None:
    needed = [(name, right) for name in tables.metadata.tables for right in _RIGHTS]
    held = connection.execute(sa.select(*(sa.func.has_table_privilege(*n) for n in needed))).one()
    for (name, right), has in zip(needed, held, strict=True):
        if not has:
            message = f"the database role lacks {right} on the table {name}"
            raise StoreError("DATABASE_UNUSABLE", message)
