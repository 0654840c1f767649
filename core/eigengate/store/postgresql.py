"""Connections to PostgreSQL that outlast a restart, suit a pooler and give up on a frozen server.

Nothing is kept in a session, since PgBouncer may give each transaction another.
"""

import re
import threading
import time
from contextlib import closing
from typing import Any, TypeVar

import psycopg
import sqlalchemy as sa
from psycopg.abc import PQGen
from psycopg.conninfo import conninfo_to_dict

from eigengate.store.errors import StoreError

T = TypeVar("T")

# Seconds without a byte from the server, after which we ask whether it is at work.
_SILENCE = 1.5
_DEFAULTS = {"connect_timeout": "3", "tcp_user_timeout": "10000", "keepalives_idle": "10"}
_HOST_LIST = re.compile(r"(\w+://(?:[^@]*@)?)([^/?@]*,[^/?@]*)((?:[/?][^@]*)?)")
_IDLE = """SELECT pid FROM pg_stat_activity
    WHERE state LIKE 'idle%' AND state_change < now() - interval '1 second'"""

WRITER_SETTINGS = sa.text(
    # A process that stalls inside a write would otherwise keep its gallery locked for ever.
    "SELECT set_config('idle_in_transaction_session_timeout', '10s', true),"
    " set_config('synchronous_commit', 'on', true)"
)
"""The first statement of a transaction that writes."""


class Server:
    """The server, or the list of servers, in a URL."""

    def __init__(self, url: str) -> None:
        self._url = _parse(url)
        self._lock = threading.Lock()
        self._asked_at = self._frozen_until = 0.0
        self._asked_of = ""
        self._idle: set[int] | None = set()

    def engine(self, isolation: str) -> sa.Engine:
        engine = sa.create_engine(
            self._url,
            isolation_level=isolation,
            pool_size=4,
            max_overflow=6,
            pool_timeout=5,
            pool_pre_ping=True,
            hide_parameters=True,
        )
        sa.event.listen(engine, "do_connect", self._connect)
        return engine

    def has_stopped(self, connection: "_Connection", silent_since: float) -> bool:
        """Asks on a new connection, because a slow statement or a lock is just as silent.

        Everyone who is waiting shares one answer.
        """
        info = connection.info
        with self._lock:
            address = f"{info.host}:{info.port}"
            if self._asked_at < silent_since + 1 or address != self._asked_of:
                where = {"host": info.host, "hostaddr": info.hostaddr, "port": info.port}
                self._asked_at, self._asked_of = time.monotonic(), address
                self._idle = _idle_backends({**connection.parameters, **where})
                if self._idle is None:
                    self._frozen_until = time.monotonic() + 0.5
            # A backend that is idle has not read the statement that it was sent.
            return self._idle is None or info.backend_pid in self._idle

    def _connect(self, _: object, __: object, ___: object, parameters: dict[str, Any]) -> object:
        # Or the call that has just given up on its pooled connection would wait a second time.
        if time.monotonic() < self._frozen_until:
            raise psycopg.errors.ConnectionTimeout(_NO_ANSWER)
        connection = _Connection.connect(**parameters, prepare_threshold=None)
        connection.server, connection.parameters = self, parameters
        return connection


_NO_ANSWER = "PostgreSQL does not answer"


class _Connection(psycopg.Connection[Any]):
    """TCP's time-outs miss a frozen server, whose kernel goes on acknowledging packets."""

    server: Server | None = None
    parameters: dict[str, Any]

    def wait(self, gen: PQGen[T], *args: Any, **kwargs: Any) -> T:
        return super().wait(self._watched(gen), *args, **kwargs)

    def _watched(self, exchange: PQGen[T]) -> PQGen[T]:
        """psycopg resumes an exchange ten times a second, whether or not its socket is ready."""
        heard_at, stopped = time.monotonic(), False
        try:
            awaited = next(exchange)
            while True:
                if ready := (yield awaited):
                    heard_at, stopped = time.monotonic(), False
                elif stopped:  # A turn later, since the reply may have come while we asked.
                    self.pgconn.finish()
                    raise psycopg.errors.ConnectionTimeout(_NO_ANSWER)
                elif time.monotonic() > heard_at + _SILENCE:
                    stopped = self.server is None or self.server.has_stopped(self, heard_at)
                    heard_at = time.monotonic()
                awaited = exchange.send(ready)
        except StopIteration as end:
            result: T = end.value
            return result


def _idle_backends(parameters: dict[str, Any]) -> set[int] | None:
    """None if the server does not answer."""
    quick: dict[str, Any] = {**parameters, "connect_timeout": 2, "autocommit": True}
    try:
        with closing(_Connection.connect(**quick)) as connection:
            return {pid for (pid,) in connection.execute(_IDLE)}
    except psycopg.errors.ConnectionTimeout:
        return None
    except psycopg.Error:
        return set()  # A refusal, such as for too many connections, is an answer.


def _parse(url: str) -> sa.URL:
    hosts: dict[str, str] = {}
    try:
        # SQLAlchemy reads a list of hosts only from the query.
        if listed := _HOST_LIST.fullmatch(url):
            hosts = {k: str(v) for k, v in conninfo_to_dict(f"postgresql://{listed[2]}").items()}
            # A standby would refuse writes, and answer reads from the past.
            hosts["target_session_attrs"] = "read-write"
            url = listed[1] + listed[3]
        parsed = sa.make_url(url).set(drivername="postgresql+psycopg")
        # Without an encoding, psycopg returns the text of a SQL_ASCII database as bytes.
        parsed = parsed.set(query={**_DEFAULTS, **hosts, **parsed.query, "client_encoding": "utf8"})
        parsed.get_dialect()().create_connect_args(parsed)
    except (ValueError, sa.exc.ArgumentError, psycopg.ProgrammingError) as error:
        raise StoreError("INVALID_URL", "the database URL's host or port is malformed") from error
    return parsed
