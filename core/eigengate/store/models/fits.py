"""Claiming a gallery's refit and publishing its model.

There is no queue: a refit is due while a gallery's revision is ahead of its model's. A claim is a
lease with a fencing token, so a worker that stalls past its lease can no longer write.
"""

import time
from collections.abc import Mapping
from dataclasses import asdict, dataclass

import sqlalchemy as sa

from eigengate.recognition.summary import Summary
from eigengate.store.clock import SKEW
from eigengate.store.models import chunks
from eigengate.store.records import galleries
from eigengate.store.records.galleries import Gallery, Progress
from eigengate.store.tables import galleries as table

# A steady stream of changes delays a refit by at most this many debounce delays.
_PATIENCE = 10
_LONGEST_BACK_OFF = 600.0
# A fit of such a gallery can take longer than a small one should wait.
_LARGE = table.c.faces > 5000
# Whether a Train call has yet to get its model or its error.
_AWAITED = sa.and_(
    table.c.train_revision > table.c.model_revision,
    table.c.train_revision > table.c.failed_revision,
)


@dataclass(frozen=True)
class Claim:
    gallery: Gallery
    token: int
    failures: int


def _unclaimed(now: float, lease: float) -> sa.ColumnElement[bool]:
    """A wait that ends later than any could was set before the clock was put back."""
    latest = now + _LONGEST_BACK_OFF + SKEW
    return sa.and_(
        table.c.revision > table.c.model_revision,
        ~sa.func.coalesce(table.c.lease_until, 0).between(now, latest + lease),
        ~sa.func.coalesce(table.c.retry_at, 0).between(now, latest),
    )


def _held(claim: Claim) -> sa.Update:
    return table.update().where(table.c.id == claim.gallery.id, table.c.fit_token == claim.token)


def due(connection: sa.Connection, delay: float, lease: float, *, large: bool = False) -> list[str]:
    """The ids of the small or the `large` galleries to refit.

    Those that have waited longest come first, and those that fail last.
    """
    now = time.time()
    settled = sa.or_(
        _AWAITED,
        ~table.c.changed_at.between(now - delay, now + SKEW),
        table.c.stale_since <= now - _PATIENCE * delay,
    )
    query = sa.select(table.c.id).where(
        _unclaimed(now, lease), settled, _LARGE if large else ~_LARGE
    )
    return list(
        connection.scalars(query.order_by(table.c.failures, ~_AWAITED, table.c.stale_since))
    )


def claim(connection: sa.Connection, gallery_id: str, lease: float) -> Claim | None:
    """Takes a refit, unless another worker was first."""
    now = time.time()
    taken = (
        table.update()
        .where(table.c.id == gallery_id, _unclaimed(now, lease))
        .values(
            fit_token=table.c.fit_token + 1,
            lease_until=now + lease,
            fit_stage="loading",
            fit_fraction=0.0,
        )
    )
    row = connection.execute(taken.returning(table)).first()
    return Claim(galleries.record(row), row.fit_token, row.failures) if row else None


def renew(connection: sa.Connection, claim: Claim, lease: float, progress: Progress) -> bool:
    """Extends a lease. False means that the claim is lost."""
    update = _held(claim).values(
        lease_until=time.time() + lease, fit_stage=progress.stage, fit_fraction=progress.fraction
    )
    return connection.execute(update).rowcount == 1


def release(connection: sa.Connection, claim: Claim | None = None) -> None:
    """Gives up a claim, or all claims."""
    update = _held(claim) if claim else table.update().where(table.c.lease_until.is_not(None))
    connection.execute(update.values(lease_until=None))


def stage(connection: sa.Connection, claim: Claim, some: Mapping[int, bytes]) -> None:
    """Stores some chunks of a model, by position, in a transaction that holds the claim.

    A large model goes in over many transactions, since with SQLite all other writes wait for each.
    """
    chunks.add(connection, claim.gallery.id, claim.token, some)


def publish(
    connection: sa.Connection, claim: Claim, summary: Summary, digest: str | None, shard_token: int
) -> bool:
    """Makes the staged archive the gallery's, if it has a `digest`. False if the claim is lost."""
    values = {"model_token": claim.token, "model_digest": digest} if digest else {}
    update = _held(claim).values(
        **values,
        shard_token=shard_token,
        fits=table.c.fits + 1,
        model_revision=summary.revision,
        model_summary=asdict(summary),
        # Changes that came during the fit are debounced from now.
        stale_since=sa.case((table.c.revision > summary.revision, time.time())),
        lease_until=None,
        failures=0,
        fit_error=None,
        retry_at=None,
    )
    return connection.execute(update).rowcount == 1


def fail(connection: sa.Connection, claim: Claim, error: str) -> None:
    """Records a failed fit, and backs off unless a Train call came in meanwhile."""
    retry_at = time.time() + min(2.0 ** min(claim.failures + 1, 20), _LONGEST_BACK_OFF)
    update = _held(claim).values(
        lease_until=None,
        failures=table.c.failures + 1,
        failed_revision=claim.gallery.revision,
        fit_error=error,
        retry_at=sa.case((table.c.train_revision <= claim.gallery.revision, retry_at)),
    )
    connection.execute(update)
