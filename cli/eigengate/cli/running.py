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
from eigengate.cli.settings import Backing, Folders, Listening, Refits
from eigengate.server import grpc_server
from eigengate.server.call import Services
from eigengate.server.gate import Gate
from eigengate.server.views import Views
from eigengate.store.cache import Cache
from eigengate.store.database import Database, sqlite_url
from eigengate.store.errors import StoreError
from eigengate.vision.errors import ExtractorMissing
from eigengate.vision.pipeline import Vision
from eigengate.worker.refit import Refitter

_SHORTEST_KEY = 16


def serve(folders: Folders, listening: Listening, backing: Backing, refits: Refits) -> None:
    with _until_signalled() as stack:
        vision, cache = _vision(folders), _cache(stack, backing)
        database = stack.enter_context(Database(backing.database or sqlite_url(folders.data)))
        key = _first_key(folders.data)
        refitter = (
            None if listening.no_worker else _refitter(stack, database, cache, vision, refits)
        )

        def wake() -> None:
            if refitter:
                refitter.wake()
            elif cache:
                cache.ring()

        # Requests are many and small: BLAS threads would only spin against each other.
        threadpool_limits(1)
        views = stack.enter_context(closing(Views(database, cache, vision)))
        gate = Gate(Services(database, cache, vision, views, wake), key)
        port = stack.enter_context(grpc_server.serving(gate, listening.host, listening.port))
        print(f"gRPC on {listening.host}:{port}", flush=True)


def work(folders: Folders, backing: Backing, refits: Refits) -> None:
    if not (backing.database and backing.database.startswith("postgres")):
        sys.exit(
            "error: a worker needs --database postgresql://…; with SQLite, `serve` has its own"
        )
    with _until_signalled() as stack:
        database = stack.enter_context(Database(backing.database))
        _refitter(stack, database, _cache(stack, backing), _vision(folders), refits)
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
        except (StoreError, ExtractorMissing, OSError) as error:
            sys.exit(f"error: {error}")
        # A signal may land on another thread, and is then handled only when this one wakes.
        while not signalled.wait(0.2):
            pass


def _vision(folders: Folders) -> Vision:
    # A mistyped folder must not quietly leave new galleries with weaker features.
    if folders.models and not folders.models.is_dir():
        sys.exit(f"error: --models {folders.models} is not a folder")
    return Vision(folders.weights)


def _cache(stack: ExitStack, settings: Backing) -> Cache | None:
    return stack.enter_context(closing(Cache(settings.redis))) if settings.redis else None


def _refitter(
    stack: ExitStack, database: Database, cache: Cache | None, vision: Vision, work: Refits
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
