"""Connections and transactions: all that differs between SQLite and PostgreSQL."""

import itertools
import sqlite3
import threading
from collections.abc import Callable, Hashable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from pathlib import Path
from typing import Any, Self, TypeVar, cast

import filelock
import sqlalchemy as sa

from eigengate.store import tables
from eigengate.store.errors import StoreError, Unavailable

T = TypeVar("T")
K = TypeVar("K", bound=Hashable)
Row = sa.Row[*tuple[Any, ...]]

_MIGRATION_LOCK = 0x656967656E  # Any number that all servers agree on.
# A process that stalls inside a write would otherwise keep its gallery locked for ever.
_WRITER_SETTINGS = ("idle_in_transaction_session_timeout = '10s'", "synchronous_commit = on")


def sqlite_url(folder: Path) -> str:
    """The URL of the database in a data folder."""
    path = folder.resolve() / "eigengate.db"
    return sa.URL.create("sqlite", database=str(path)).render_as_string()


class _Turns:
    """A lock that is had in the order of asking, so that a busy writer cannot starve a door."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._tickets, self._serving = itertools.count(), 0

    def __enter__(self) -> None:
        with self._changed:
            ticket = next(self._tickets)
            self._changed.wait_for(lambda: self._serving == ticket)

    def __exit__(self, *_: object) -> None:
        with self._changed:
            self._serving += 1
            self._changed.notify_all()


class Database:
    """A database that is migrated and ready.

    A SQLite file has one writing process, which holds a lock beside it; any other opens it with
    `read_only`.
    """

    def __init__(self, url: str, *, read_only: bool = False) -> None:
        self.url = url
        parsed = _parse(url)
        self.shared = parsed.get_backend_name() == "postgresql"
        self._commits = 0
        self._confirmed: tuple[int, dict[Hashable, object]] = (0, {})
        self._file_lock: filelock.BaseFileLock | None = None
        self._turn: AbstractContextManager[object] = nullcontext()
        if self.shared:
            self._writer = _postgresql(parsed, "READ COMMITTED", *_WRITER_SETTINGS)
            self._reader = _postgresql(parsed, "REPEATABLE READ")
            self._glancer = _postgresql(parsed, "AUTOCOMMIT")
        else:
            path = Path(parsed.database or "")
            self._turn = _Turns()
            self._reader = self._glancer = self._writer = _sqlite(path, writable=False)
            if not read_only:
                self._file_lock = _lock(path)
                self._writer = _sqlite(path, writable=True)
        if not read_only:
            try:
                self._migrate()
            except BaseException:
                self.close()
                raise

    @contextmanager
    def read(self) -> Iterator[sa.Connection]:
        """A transaction that sees one consistent state."""
        with _reachable(), self._reader.begin() as connection:
            yield connection

    @contextmanager
    def write(self) -> Iterator[sa.Connection]:
        """A transaction that is durable once the block ends."""
        with _reachable(), self._turn:
            try:
                with self._writer.begin() as connection:
                    yield connection
            finally:
                self._commits += 1

    def confirm(self, query: Callable[[sa.Connection, K], T], argument: K) -> T:
        """The current answer to a one-statement query, for the request path.

        With SQLite this process is the only writer, so an answer holds until its next commit.
        """
        commits, answers = self._confirmed
        if self.shared or commits != self._commits:
            commits, answers = self._confirmed = self._commits, {}
        key = (query, argument)
        if key not in answers:
            with _reachable(), self._glancer.connect() as connection:
                answer = query(connection, argument)
            if not self.shared:
                answers[key] = answer
            return answer
        return cast(T, answers[key])

    def empty_log(self) -> bool:
        """Truncates SQLite's write-ahead log, which keeps old pages. False if a reader needs it."""
        if self.shared:
            return True
        with _reachable(), self._turn, closing(self._writer.raw_connection()) as connection:
            cursor = connection.cursor()
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
            return not cursor.fetchall()[0][0]

    def is_reachable(self) -> bool:
        try:
            with self.read() as connection:
                connection.execute(sa.text("SELECT 1 FROM alembic_version"))
        except Unavailable:
            return False
        return True

    def close(self) -> None:
        for engine in (self._glancer, self._reader, self._writer):
            engine.dispose()
        if self._file_lock:
            self._file_lock.release()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _migrate(self) -> None:
        with self.write() as connection:
            if sa.inspect(connection).has_table("alembic_version"):
                revision = connection.scalar(sa.text("SELECT version_num FROM alembic_version"))
                if revision == tables.REVISION:
                    return
        # Imported here because it is slow to load, and most starts have nothing to migrate.
        from alembic import command, config, util

        settings = config.Config()
        settings.set_main_option("script_location", "eigengate.store:migrations")
        with self.write() as connection:
            if self.shared:
                connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
            settings.attributes["connection"] = connection
            try:
                command.upgrade(settings, "head")
            except util.CommandError as error:
                message = f"the database was written by a later Eigengate: {error}"
                raise StoreError("DATABASE_TOO_NEW", message) from error


@contextmanager
def _reachable() -> Iterator[None]:
    try:
        yield
    except (sa.exc.IntegrityError, sa.exc.ProgrammingError, sa.exc.DataError):
        raise  # Faults of the statement, which waiting does not mend.
    except (sa.exc.DBAPIError, sa.exc.TimeoutError, sqlite3.OperationalError) as error:
        cause = str(getattr(error, "orig", error)).partition("\n")[0]
        raise Unavailable("STORE_UNAVAILABLE", f"the database is unavailable: {cause}") from error


def _parse(url: str) -> sa.URL:
    if not url.startswith(("postgresql://", "postgres://", "sqlite:///")):
        raise StoreError("INVALID_URL", "a database URL begins with postgresql:// or sqlite:///")
    try:
        parsed = sa.make_url(url)
    except ValueError as error:
        raise StoreError("INVALID_URL", "the database URL's port is not a number") from error
    return parsed if url.startswith("sqlite") else parsed.set(drivername="postgresql+psycopg")


def _postgresql(url: sa.URL, isolation: str, *settings: str) -> sa.Engine:
    limits = {"connect_timeout": "5", "tcp_user_timeout": "10000", "keepalives_idle": "10"}
    engine = sa.create_engine(
        url.set(query={**limits, **url.query}),
        isolation_level=isolation,
        pool_size=4,
        max_overflow=6,
        pool_timeout=5,
        hide_parameters=True,
    )

    @sa.event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        for setting in settings:
            connection.execute(f"SET {setting}")
        connection.commit()

    return engine


def _lock(path: Path) -> filelock.BaseFileLock:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    lock = filelock.FileLock(path.with_suffix(".lock"), thread_local=False)
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        raise Unavailable(
            "DATA_FOLDER_LOCKED",
            f"another Eigengate process is using {path.parent}; to run several, use PostgreSQL",
        ) from None
    if not path.exists():
        path.touch(mode=0o600)  # SQLite gives its journal files the database's mode.
    return lock


def _sqlite(path: Path, *, writable: bool) -> sa.Engine:
    def connect() -> sqlite3.Connection:
        connection = sqlite3.connect(
            f"{path.resolve().as_uri()}?mode={'rw' if writable else 'ro'}",
            uri=True,
            # The writer waits only to empty the log, and all other writes wait behind it.
            timeout=0.1 if writable else 5,
            isolation_level=None,
            check_same_thread=False,
        )
        if writable:
            with closing(connection.cursor()) as cursor:
                for pragma in ("journal_mode=WAL", "synchronous=FULL", "secure_delete=ON"):
                    cursor.execute(f"PRAGMA {pragma}")
                cursor.execute("PRAGMA foreign_keys=ON")
        return connection

    pool: dict[str, Any] = (
        {"pool_size": 1, "max_overflow": 0} if writable else {"pool_size": 8, "max_overflow": -1}
    )
    engine = sa.create_engine(
        "sqlite://", creator=connect, poolclass=sa.QueuePool, hide_parameters=True, **pool
    )

    # The driver begins a transaction only before a write, so reads would share no snapshot.
    @sa.event.listens_for(engine, "begin")
    def begin(connection: sa.Connection) -> None:
        connection.exec_driver_sql("BEGIN")

    return engine
