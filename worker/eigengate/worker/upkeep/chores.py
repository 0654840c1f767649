"""The worker's chores, on a thread of their own so that a long fit does not hold them up."""

import time

from eigengate.store.clock import SettledClock
from eigengate.store.database import Database
from eigengate.store.erasure import Eraser
from eigengate.store.models import published
from eigengate.store.models.cache import Cache
from eigengate.store.polling import Loop, stepping
from eigengate.store.records import audit, health
from eigengate.store.resealing import reseal
from eigengate.worker.upkeep import retention

_SWEEP_SECONDS = 60


def upkeep(database: Database, cache: Cache | None, audit_days: float) -> Loop:
    """With `audit_days` 0, events are kept for ever."""
    eraser, clock, sweep_at = Eraser(database, cache), SettledClock(database), 0.0
    seal_some = stepping(lambda: reseal(database))

    def step() -> bool:
        nonlocal sweep_at
        clearing, now = eraser.step(), clock.now()
        retention.erase_expired_people(database, now)
        retention.expire_invitations(database, now)
        health.record_silences(database)
        audit.forget_requests(database)
        # For what a process cached just before it died.
        if cache and time.monotonic() > sweep_at and published.sweep(database, cache):
            sweep_at = time.monotonic() + _SWEEP_SECONDS
        removing = bool(audit_days) and retention.remove_old_events(database, audit_days, now)
        return seal_some() or removing or clearing

    return Loop("upkeep", step, 0.5)
