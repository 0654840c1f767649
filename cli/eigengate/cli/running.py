"""Wires the store, the worker and the server together, and runs them until a signal."""

import os
import secrets
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from threadpoolctl import threadpool_limits

from eigengate.cli import logs
from eigengate.cli.settings import ServerSettings, WorkerSettings
from eigengate.server import grpc_server
from eigengate.server.call import Services
from eigengate.server.gate import Gate
from eigengate.server.views import Views
from eigengate.store.cache import Cache
from eigengate.store.database import Database, sqlite_url
from eigengate.store.errors import StoreError
from eigengate.vision.pipeline import Vision
from eigengate.worker.refit import Refitter

_SHORTEST_KEY = 16


def serve(settings: ServerSettings, work: WorkerSettings) -> None:
    with _until_signalled() as stack:
        database = stack.enter_context(Database(work.database or sqlite_url(settings.data)))
        cache, vision = _cache(stack, work), Vision()
        key = _first_key(settings.data)
        refitter = _refitter(stack, database, cache, vision, work) if settings.with_worker else None

        def wake() -> None:
            if refitter:
                refitter.wake()
            elif cache:
                cache.ring()

        # Requests are many and small: BLAS threads would only spin against each other.
        threadpool_limits(1)
        views = stack.enter_context(closing(Views(database, cache, vision)))
        gate = Gate(Services(database, cache, vision, views, wake), key)
        port = stack.enter_context(grpc_server.serving(gate, settings.host, settings.port))
        print(f"gRPC on {settings.host}:{port}", flush=True)


def work(settings: WorkerSettings) -> None:
    if not (settings.database or "").startswith("postgres"):
        sys.exit("error: a separate worker needs PostgreSQL; with SQLite, `serve` runs its own")
    with _until_signalled() as stack:
        database = stack.enter_context(Database(settings.database or ""))
        _refitter(stack, database, _cache(stack, settings), Vision(), settings)
        print("worker ready", flush=True)


@contextmanager
def _until_signalled() -> Iterator[ExitStack]:
    """Keeps what the block starts running until SIGTERM or SIGINT, then ends it in reverse."""
    logs.configure()
    signalled = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: signalled.set())
    with ExitStack() as stack:
        try:
            yield stack
        except (StoreError, OSError) as error:
            sys.exit(f"error: {error}")
        # A signal may land on another thread, and is then handled only when this one wakes.
        while not signalled.wait(0.2):
            pass


def _cache(stack: ExitStack, settings: WorkerSettings) -> Cache | None:
    return stack.enter_context(closing(Cache(settings.redis))) if settings.redis else None


def _refitter(
    stack: ExitStack, database: Database, cache: Cache | None, vision: Vision, work: WorkerSettings
) -> Refitter:
    return stack.enter_context(
        Refitter(database, cache, vision, delay=work.refit_delay, lease=work.lease)
    )


def _first_key(folder: Path) -> str:
    """The admin key: EIGENGATE_API_KEY, or else one kept in the data folder."""
    path = folder / "admin.key"
    if not (key := os.environ.get("EIGENGATE_API_KEY", "").strip()):
        if not path.exists():
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            draft = path.with_suffix(".new")
            draft.touch(mode=0o600)
            draft.write_text(secrets.token_urlsafe(32) + "\n")
            draft.replace(path)
        key = path.read_text().strip()
        print(f"The admin key is in {path}", flush=True)
    if len(key) < _SHORTEST_KEY:
        sys.exit(f"error: the admin key must have at least {_SHORTEST_KEY} characters")
    return key
