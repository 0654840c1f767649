"""The worker's chores, on a thread of their own so that a long fit does not hold them up."""

import time

from eigengate.store import erasure, models
from eigengate.store.cache import Cache
from eigengate.store.database import Database
from eigengate.worker import retention
from eigengate.worker.loop import Loop

_SWEEP_SECONDS = 60


def upkeep(database: Database, cache: Cache | None, audit_days: float) -> Loop:
    """With `audit_days` 0, events are kept for ever."""
    sweep_at = 0.0

    def step() -> bool:
        nonlocal sweep_at
        retention.erase_expired_people(database)
        clearing = erasure.finish(database, cache)
        # For what a process cached just before it died.
        if cache and time.monotonic() > sweep_at and models.sweep(database, cache):
            sweep_at = time.monotonic() + _SWEEP_SECONDS
        return (bool(audit_days) and retention.remove_old_events(database, audit_days)) or clearing

    return Loop("upkeep", step, 0.5)
