"""Connections and transactions, alike on SQLite and PostgreSQL."""

import itertools
import shutil
import sqlite3
import threading
import time
from collections.abc import Callable, Hashable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, nullcontext
from pathlib import Path
from typing import Any, Self, TypeVar, cast

import filelock
import numpy as np
import sqlalchemy as sa

from eigengate.store import schema, sealing
from eigengate.store.errors import StoreError, Unavailable
from eigengate.store.pages import Pages
from eigengate.store.sealing_keys import KeySource, Sealer

T = TypeVar("T")
K = TypeVar("K", bound=Hashable)
Row = sa.Row[*tuple[Any, ...]]

_MOST_CONFIRMED = 10_000
_REACHABLE_SECONDS = 2
# On a full disk some writes still succeed, so one failure stands for this long.
_FULL_SECONDS = 10
_LEAST_FREE_BYTES = 4 << 20
# Pages that a scrub reads in one step, and how many of them while writers wait.
_SCRUB_STEP, _SCRUB_LAST_STEP = 4096, 256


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
    `read_only`. The sealing `keys` are by default the variable's, or those in the file's folder.
    """

    def __init__(self, url: str, keys: KeySource | None = None, *, read_only: bool = False) -> None:
        self.url = url
        self.shared = url.startswith(("postgresql://", "postgres://"))
        self._commits, self._full_until = 0, 0.0
        self._confirmed: tuple[int, dict[Hashable, object]] = (0, {})
        self._file_lock: filelock.BaseFileLock | None = None
        self._turn: AbstractContextManager[object] = nullcontext()
        self._pages: Pages | None = None
        self._prober, self._probing = ThreadPoolExecutor(1, "reachable"), threading.Lock()
        self._probe: Future[bool] | None = None
        self._write_settings: sa.TextClause | None = None
        if self.shared:
            # Imported here because psycopg is slow to load.
            from eigengate.store import postgresql

            server = postgresql.Server(url)
            self._writer = server.engine("READ COMMITTED")
            self._reader = server.engine("REPEATABLE READ")
            self._glancer = server.engine("AUTOCOMMIT")
            self._write_settings = postgresql.WRITER_SETTINGS
        else:
            self._path = path = _sqlite_path(url)
            self._turn = _Turns()
            self._reader = self._glancer = self._writer = _sqlite(path, writable=False)
            if not read_only:
                self._file_lock = _lock(path)
                self._writer = _sqlite(path, writable=True)
        self.keys = keys or (KeySource.named() if self.shared else KeySource.of(self._path.parent))
        self.sealer = Sealer(self.keys)
        for engine in (self._glancer, self._reader, self._writer):
            engine.update_execution_options(sealer=self.sealer)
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
                    if self._write_settings is not None:
                        connection.execute(self._write_settings)
                    yield connection
            except sa.exc.DBAPIError as error:
                if _lacks_room(error.orig):
                    self._full_until = time.monotonic() + _FULL_SECONDS
                raise
            finally:
                self._commits += 1

    @contextmanager
    def setting_up(self) -> Iterator[sa.Connection]:
        """A write that makes tables, and names the cause if the database will not have them."""
        try:
            with self.write() as connection:
                yield connection
        except sa.exc.ProgrammingError as error:
            raise schema.unusable(error) from error

    def confirm(self, query: Callable[[sa.Connection, K], T], argument: K) -> T:
        """The current answer to a one-statement query, for the request path.

        With SQLite this process is the only writer, so an answer holds until its next commit.
        """
        commits, answers = self._confirmed
        if self.shared or commits != self._commits or len(answers) > _MOST_CONFIRMED:
            commits, answers = self._confirmed = self._commits, {}
        key = (query, argument)
        if key not in answers:
            with _reachable(), self._glancer.connect() as connection:
                answer = query(connection, argument)
            if not self.shared:
                answers[key] = answer
            return answer
        return cast(T, answers[key])

    def scrub(self) -> Iterator[bool]:
        """Clears SQLite's files of all that was deleted before, in steps between other writes.

        It yields after each step, and False while a reader keeps the log from being emptied.
        Writes may carry old bytes to pages that were done, so only the scrub makes checkpoints,
        and it does each page again that one brings. It ends once few enough are left to do them
        before the next write. Run it to its end, or run another.
        """
        if self.shared:
            return
        with self._turn:
            pages = self._pages = self._pages or Pages(self._path)
            self._pragma("wal_autocheckpoint=0")
        unread, again = range(1, pages.count() + 1), set[int]()
        while True:
            with ExitStack() as held, ExitStack() as turn:
                turn.enter_context(self._turn)
                again.update(pages.logged())
                if emptied := self._hold_file(held, pages):
                    if len(unread) + len(again) <= _SCRUB_LAST_STEP:
                        pages.zero_gaps(np.array(sorted({*unread, *again}), np.intp))
                        self._pragma("shrink_memory")  # Its cached pages have the old gaps.
                        self._pragma("wal_autocheckpoint=1000")
                        return
                    turn.close()
                    some = unread[:_SCRUB_STEP] or sorted(again)[:_SCRUB_STEP]
                    pages.zero_gaps(np.array(some, np.intp))
                    unread = unread[_SCRUB_STEP:]
                    again.difference_update(some)
            yield emptied

    def is_reachable(self) -> bool:
        """Whether the database answers within two seconds, and this process has its key."""
        with self._probing:
            if self._probe is None or self._probe.done():
                self._probe = self._prober.submit(self._answers)
            probe = self._probe
        try:
            return probe.result(_REACHABLE_SECONDS)
        except TimeoutError:
            return False

    def is_full(self) -> bool:
        if time.monotonic() < self._full_until:
            return True
        return not self.shared and shutil.disk_usage(self._path.parent).free < _LEAST_FREE_BYTES

    def close(self) -> None:
        self._prober.shutdown(wait=False)
        for engine in (self._glancer, self._reader, self._writer):
            engine.dispose()
        if self._pages:
            self._pages.close()
            self._pages = None
        if self._file_lock:
            self._file_lock.release()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _migrate(self) -> None:
        with self.setting_up() as connection:
            schema.migrate(connection)
            sealing.begin(connection)

    def _answers(self) -> bool:
        try:
            with self.read() as connection:
                self.sealer.require(sealing.state(connection).key_id)
        except Unavailable:
            return False
        return True

    def _pragma(self, pragma: str) -> list[Any]:
        """Runs on SQLite's writing connection, so the caller must have the turn."""
        with _reachable(), closing(self._writer.raw_connection()) as connection:
            cursor = connection.cursor()
            cursor.execute(f"PRAGMA {pragma}")
            return list(cursor.fetchall())

    def _hold_file(self, held: ExitStack, pages: Pages) -> bool:
        """Empties the log and begins a read. False if another reader needs the log.

        Until a read that began on an empty log ends, SQLite lets no process write to the main file.
        """
        if self._pragma("wal_checkpoint(TRUNCATE)")[0][0]:
            return False
        held.enter_context(self.read()).execute(schema.VERSION.select())
        return not pages.logged()


@contextmanager
def _reachable() -> Iterator[None]:
    try:
        yield
    except (sa.exc.IntegrityError, sa.exc.ProgrammingError, sa.exc.DataError):
        raise  # Faults of the statement, which waiting does not mend.
    except (sa.exc.DBAPIError, sa.exc.TimeoutError, sqlite3.OperationalError) as error:
        cause = str(getattr(error, "orig", error)).partition("\n")[0]
        raise Unavailable("STORE_UNAVAILABLE", f"the database is unavailable: {cause}") from error


def _lacks_room(error: BaseException | None) -> bool:
    """SQLite reports a quota or a limit on a file's size as a failed write."""
    name = getattr(error, "sqlite_errorname", None) or getattr(error, "sqlstate", None)
    return name in ("SQLITE_FULL", "SQLITE_IOERR_WRITE", "53100")  # PostgreSQL's disk_full.


def _sqlite_path(url: str) -> Path:
    if not url.startswith("sqlite:///"):
        raise StoreError("INVALID_URL", "a database URL begins with postgresql:// or sqlite:///")
    if sqlite3.sqlite_version_info < (3, 35):  # The first with RETURNING.
        raise StoreError(
            "DATABASE_UNUSABLE",
            f"this Python has SQLite {sqlite3.sqlite_version}, and Eigengate needs 3.35 or later; "
            "use a later Python, or PostgreSQL",
        )
    return Path(sa.make_url(url).database or "").resolve()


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
