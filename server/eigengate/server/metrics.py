"""Prometheus metrics. No label holds a gallery's or a person's name."""

import functools

from prometheus_client import REGISTRY, Counter, Gauge, Histogram, generate_latest

from eigengate.store.database import Database
from eigengate.store.errors import Unavailable
from eigengate.store.models import fits
from eigengate.store.records import health

_CALLS = Counter("eigengate_calls", "Calls, by RPC and status code.", ["rpc", "code"])
_SECONDS = Histogram(
    "eigengate_call_seconds",
    "How long calls took.",
    ["rpc"],
    buckets=(0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, 30),
)
VERDICTS = Counter("eigengate_verdicts", "Answers of Identify and Verify.", ["verdict"])
DECISIONS = Counter("eigengate_decisions", "Decisions at doors.", ["reason"])
CACHE = Counter("eigengate_cache_lookups", "Models sought in Redis.", ["result"])
MODEL_BYTES = Gauge("eigengate_model_bytes", "Memory held by loaded galleries.")
_STALE = Gauge("eigengate_stale_galleries", "Galleries that await a refit.")
_LAG = Gauge("eigengate_refit_lag_seconds", "How long the oldest of them has waited.")
_PARTS = Gauge("eigengate_door_parts", "Doors' parts, by whether they work.", ["part", "state"])


@functools.cache
def _series(rpc: str, code: str) -> tuple[Counter, Histogram]:
    return _CALLS.labels(rpc, code), _SECONDS.labels(rpc)


def count_call(rpc: str, code: str, seconds: float) -> None:
    calls, durations = _series(rpc, code)
    calls.inc()
    durations.observe(seconds)


def exposition(database: Database) -> bytes:
    try:
        with database.read() as connection:
            stale, lag = fits.backlog(connection)
            for (part, up), count in health.counts(connection).items():
                _PARTS.labels(part, "up" if up else "down").set(count)
    except Unavailable:
        stale, lag = -1, float("nan")
    _STALE.set(stale)
    _LAG.set(lag)
    return generate_latest(REGISTRY)
