"""Prometheus metrics. No label holds a gallery's or a person's name."""

import functools

from prometheus_client import Counter, Gauge, Histogram

_CALLS = Counter("eigengate_calls", "Calls, by RPC and status code.", ["rpc", "code"])
_SECONDS = Histogram(
    "eigengate_call_seconds",
    "How long calls took.",
    ["rpc"],
    buckets=[
        *(step / 10**power for power in (3, 2, 1) for step in (1, 1.5, 2, 3, 5, 7.5)),
        *(1, 2, 5, 10, 30),
    ],
)
VERDICTS = Counter("eigengate_verdicts", "Answers of Identify and Verify.", ["verdict"])
DECISIONS = Counter("eigengate_decisions", "Decisions at doors.", ["reason"])
CACHE = Counter("eigengate_cache_lookups", "Models sought in Redis.", ["result"])
MODEL_BYTES = Gauge("eigengate_model_bytes", "Memory held by loaded galleries.")
LOADS = Counter("eigengate_model_loads", "How often a gallery was loaded whole.")
QUEUED = Gauge("eigengate_queued_calls", "Calls that wait for their turn.", ["lane"])


@functools.cache
def _series(rpc: str, code: str) -> tuple[Counter, Histogram]:
    return _CALLS.labels(rpc, code), _SECONDS.labels(rpc)


def count_call(rpc: str, code: str, seconds: float) -> None:
    calls, durations = _series(rpc, code)
    calls.inc()
    durations.observe(seconds)
