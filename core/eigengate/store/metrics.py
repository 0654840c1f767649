"""Prometheus metrics that are read from the database, and so are alike on servers and workers."""

import math
import time
from collections.abc import Iterator

import sqlalchemy as sa
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from eigengate.store.database import Database
from eigengate.store.errors import Unavailable
from eigengate.store.records import health
from eigengate.store.tables import deleted_galleries, galleries, removals

_STALE = galleries.c.revision > galleries.c.model_revision
_ERASURES = sa.union_all(
    sa.select(removals.c.created_at.label("time"))
    .join(galleries)
    .where(removals.c.revision > galleries.c.erased_revision),
    sa.select(deleted_galleries.c.deleted_at).where(~deleted_galleries.c.erased),
).subquery()
_COUNTS = {
    "stale_galleries": ("Galleries that await a refit.", _STALE),
    "failing_galleries": ("Galleries whose last fit failed.", _STALE & (galleries.c.failures > 0)),
}
_AGES = {
    "refit_lag_seconds": (
        "How long the oldest of the stale galleries has waited.",
        sa.select(sa.func.min(galleries.c.stale_since)).where(_STALE),
    ),
    "oldest_erasure_seconds": (
        "How long the oldest unfinished erasure has waited.",
        sa.select(sa.func.min(_ERASURES.c.time)),
    ),
}


class Backlog(Collector):
    """Without the database, a count is -1 and an age is NaN."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def collect(self) -> Iterator[GaugeMetricFamily]:
        values = dict.fromkeys(_COUNTS, -1.0) | dict.fromkeys(_AGES, math.nan)
        parts = GaugeMetricFamily(
            "eigengate_door_parts", "Doors' parts, by whether they work.", labels=["part", "state"]
        )
        try:
            with self._database.read() as connection:
                for name, (_, which) in _COUNTS.items():
                    values[name] = connection.scalar(sa.select(sa.func.count()).where(which)) or 0
                for name, (_, oldest) in _AGES.items():
                    values[name] = max(time.time() - (connection.scalar(oldest) or math.inf), 0)
                for (part, up), count in health.counts(connection).items():
                    parts.add_metric([part, "up" if up else "down"], count)
        except Unavailable:
            pass
        for name, (meaning, _) in (_COUNTS | _AGES).items():
            yield GaugeMetricFamily(f"eigengate_{name}", meaning, values[name])
        yield parts
