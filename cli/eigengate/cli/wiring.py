"""Wires the store, the worker and the server together, and runs them until a signal."""

import gc
import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path

from prometheus_client import REGISTRY, start_http_server
from threadpoolctl import threadpool_limits

from eigengate.cli import machine, traces, weights
from eigengate.cli.server_options import (
    Backing,
    Folders,
    Health,
    Listening,
    Publishing,
    Refits,
    Serving,
)
from eigengate.client import is_loopback
from eigengate.server.admission.gate import Gate
from eigengate.server.admission.keyring import Keyring, register_first
from eigengate.server.admission.lanes import lanes
from eigengate.server.admission.seats import Seats
from eigengate.server.admission.sign_in import SignInCode
from eigengate.server.call import Services
from eigengate.server.loaded import LoadedGalleries
from eigengate.server.operators.sessions import Sessions
from eigengate.server.readiness import Readiness
from eigengate.server.transport import grpc_server, http_server
from eigengate.server.transport.endpoint import Endpoint, TlsFiles
from eigengate.store.database import Database, sqlite_url
from eigengate.store.errors import StoreError
from eigengate.store.metrics import Backlog
from eigengate.store.models.cache import Cache
from eigengate.store.polling import Loop
from eigengate.store.records import keys
from eigengate.store.sealing_keys import KeySource
from eigengate.vision.errors import ExtractorMissing
from eigengate.vision.extractor import Features, Framing
from eigengate.vision.extractors import Vision
from eigengate.worker.delivery.broker import Broker
from eigengate.worker.delivery.mqtt import publishing_to
from eigengate.worker.delivery.webhooks import delivering
from eigengate.worker.refit.refitter import refitting, wake_all
from eigengate.worker.upkeep.chores import upkeep
from eigengate.worker.upkeep.heartbeat import beating

_SHORTEST_KEY = 16


def serve(
    folders: Folders,
    listening: Listening,
    serving: Serving,
    backing: Backing,
    refits: Refits,
    publishing: Publishing,
) -> None:
    tls = _tls(listening)
    with _until_signalled() as (stack, signals):
        vision, cache = _vision(folders), _cache(stack, backing)
        database = _database(stack, folders, backing)
        first_key = _first_key(database, folders.data)
        sessions = _sessions(database, serving.oidc) if serving.oidc else None
        if vision.choose(Framing.DETECT, Features.AUTO).extractor.features != Features.NEURAL:
            print(weights.NONE_FOUND, flush=True)
        if serving.no_worker:
            wake = cache.ring if cache else lambda: None
        else:
            wake = partial(wake_all, _work(stack, database, cache, vision, refits))
        _publish(stack, database, publishing)
        # Requests are many and small: BLAS threads would only spin against each other.
        threadpool_limits(1)
        loaded = LoadedGalleries(database, cache, vision, serving.model_memory << 20)
        vision.warm_up()
        loaded.preload()
        stack.enter_context(loaded.upkeep)
        readiness = Readiness(database, vision)
        services = Services(
            database, vision, loaded, vision.cores, wake, threading.Event(), readiness
        )
        code = SignInCode() if _is_local(listening) else None
        gate = Gate(
            services,
            lanes(services.cores, serving.queue),
            Seats(max(serving.queue, 8)),
            Keyring(database, first_key),
            code,
        )
        host = listening.host
        web = stack.enter_context(
            http_server.serving(gate, Endpoint(host, listening.http_port, tls), sessions)
        )
        rpc = stack.enter_context(grpc_server.serving(gate, Endpoint(host, listening.port, tls)))
        stack.callback(services.draining.set)
        stack.callback(_give_notice, readiness, serving.drain_delay, signals)
        gc.freeze()  # Or each full collection would pause requests to walk every module again.
        link = f"{'https' if tls else 'http'}://{web}/" + (f"#code={code.text}" if code else "")
        print(f"Console: {link}\nHTTP on {web}\ngRPC on {rpc}", flush=True)


def work(
    folders: Folders,
    backing: Backing,
    refits: Refits,
    publishing: Publishing,
    health: Health,
) -> None:
    if not (backing.database and backing.database.startswith("postgres")):
        sys.exit("error: a worker needs --database postgresql://…; with SQLite, serve has its own")
    with _until_signalled() as (stack, _):
        database = _database(stack, folders, backing)
        worker = _work(stack, database, _cache(stack, backing), _vision(folders), refits)
        loops = [*worker, *_publish(stack, database, publishing)]
        if health.heartbeat:
            stack.enter_context(beating(health.heartbeat, loops))
        if health.metrics_port is not None:
            web, _ = start_http_server(health.metrics_port, health.metrics_host)
            stack.callback(web.shutdown)
            print(f"Metrics on {Endpoint(health.metrics_host, web.server_port, None)}", flush=True)
        print("worker ready", flush=True)


@contextmanager
def _until_signalled() -> Iterator[tuple[ExitStack, list[int]]]:
    """Keeps what the block starts running until SIGTERM or SIGINT, then ends it in reverse.

    The list gets the signals that come.
    """
    signals: list[int] = []
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda which, _: signals.append(which))
    with ExitStack() as stack:
        try:
            traces.configure(stack)
            yield stack, signals
        except (StoreError, ExtractorMissing, OSError) as error:
            sys.exit(f"error: {error}")
        while not signals:
            time.sleep(0.05)


def _give_notice(readiness: Readiness, seconds: float, signals: list[int]) -> None:
    """Answers on while a balancer sees readiness turn. Ctrl-C or a second signal cuts it short."""
    readiness.leaving.set()
    deadline = time.monotonic() + seconds * readiness.was_asked
    while signals == [signal.SIGTERM] and time.monotonic() < deadline:
        time.sleep(0.05)


def _is_local(listening: Listening) -> bool:
    return is_loopback(str(Endpoint(listening.host, 0, None)))


def _tls(listening: Listening) -> TlsFiles | None:
    if listening.tls_cert and listening.tls_key:
        return TlsFiles(listening.tls_cert, listening.tls_key, listening.tls_client_ca)
    if listening.tls_cert or listening.tls_key or listening.tls_client_ca:
        sys.exit("error: TLS needs both --tls-cert and --tls-key")
    if not (listening.allow_plaintext or _is_local(listening)):
        sys.exit(
            f"error: on {listening.host}, keys and faces would cross the network in the clear; "
            "give --tls-cert and --tls-key, or --allow-plaintext behind a proxy that encrypts"
        )
    return None


def _vision(folders: Folders) -> Vision:
    # A mistyped folder must not quietly leave new galleries with weaker features.
    if folders.models and not folders.models.is_dir():
        sys.exit(f"error: --models {folders.models} is not a folder")
    return Vision(folders.weights, machine.cores())


def _database(stack: ExitStack, folders: Folders, backing: Backing) -> Database:
    source = KeySource.of(folders.data, backing.sealing_key_file)
    database = stack.enter_context(Database(backing.database or sqlite_url(folders.data), source))
    print(f"The sealing key is in {source}; stored faces are lost without it", flush=True)
    REGISTRY.register(Backlog(database))
    return database


def _sessions(database: Database, file: Path) -> Sessions:
    from eigengate.server.operators.provider import Provider
    from eigengate.server.operators.settings import Settings

    try:
        return Sessions(database, Provider(Settings.read(file)))
    except ValueError as error:
        sys.exit(f"error: --oidc {file}: {error}")


def _cache(stack: ExitStack, backing: Backing) -> Cache | None:
    return stack.enter_context(closing(Cache(backing.redis))) if backing.redis else None


def _work(
    stack: ExitStack, database: Database, cache: Cache | None, vision: Vision, refits: Refits
) -> list[Loop]:
    fitting = refitting(database, cache, vision, delay=refits.refit_delay, lease=refits.lease)
    return [
        *stack.enter_context(fitting),
        stack.enter_context(upkeep(database, cache, refits.audit_days)),
        stack.enter_context(delivering(database)),
    ]


def _publish(stack: ExitStack, database: Database, publishing: Publishing) -> list[Loop]:
    if not publishing.mqtt:
        return []
    try:
        broker = Broker.at(publishing.mqtt)
    except ValueError as error:
        sys.exit(f"error: --mqtt: {error}")
    return stack.enter_context(publishing_to(database, broker))


def _first_key(database: Database, folder: Path) -> str | None:
    """EIGENGATE_API_KEY, or else the data folder's key, which is made for a new database."""
    path = folder / "admin.key"
    if not (key := os.environ.get("EIGENGATE_API_KEY", "").strip()):
        if not path.exists():
            with database.read() as connection:
                if keys.any_exists(connection):
                    return None
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            draft = path.with_suffix(".new")
            draft.touch(mode=0o600)
            draft.write_text(keys.new_secret() + "\n")
            draft.replace(path)
        key = path.read_text(encoding="utf-8-sig").strip()
        print(f"The admin key is in {path}", flush=True)
    if len(key) < _SHORTEST_KEY:
        sys.exit(f"error: the admin key must have at least {_SHORTEST_KEY} characters")
    register_first(database, key)
    return key
