"""The loop that claims stale galleries, has them fitted and publishes the models."""

import logging
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from functools import partial

import sqlalchemy as sa
from opentelemetry import trace
from prometheus_client import Counter, Histogram

from eigengate.store.database import Database
from eigengate.store.models import chunks, fits, published, shards
from eigengate.store.models.cache import Cache
from eigengate.store.polling import Loop
from eigengate.store.records import faces
from eigengate.store.records.galleries import Progress
from eigengate.vision.extractors import Vision
from eigengate.worker.refit.fitter import Failed, Fitter
from eigengate.worker.refit.job import Chunk, Fitted, Remeasured, Shards

log = logging.getLogger(__name__)

_TRACER = trace.get_tracer("eigengate")
_POLL = 0.25
_IDLE_LEASES = 4
_PUBLISHING = Progress("publishing", 0.95)
_FITS = Counter("eigengate_fits", "Refits that this process ended, by their result.", ["result"])
_RESULTS = {result: _FITS.labels(result) for result in ("published", "failed", "abandoned")}
_SECONDS = Histogram(
    "eigengate_fit_seconds", "How long published refits took.", buckets=(0.1, 0.5, 2, 10, 60, 600)
)


@contextmanager
def refitting(
    database: Database, cache: Cache | None, vision: Vision, *, delay: float, lease: float
) -> Iterator[list[Loop]]:
    """Large galleries have a loop and a process of their own, so no small one waits for them."""
    if not database.shared:
        # The data folder's lock is ours, so any lease is a dead process's.
        with database.write() as connection:
            fits.release(connection)
    with ExitStack() as stack:
        refitters = (
            Refitter(database, cache, vision, delay, lease, large=x) for x in (False, True)
        )
        loops = [stack.enter_context(one.running()) for one in refitters]
        if cache:
            wake = partial(wake_all, loops)
            bell: Loop = Loop("bell", lambda: cache.listen(wake, bell.stopping), 1)
            stack.enter_context(bell)
        yield loops


def wake_all(loops: list[Loop]) -> None:
    for loop in loops:
        loop.wake()


@dataclass
class _Written:
    """What a fit has sent so far."""

    unstaged: dict[int, bytes] = field(default_factory=dict)
    digests: set[str] = field(default_factory=set)
    size: int = 0
    began: float = field(default_factory=time.monotonic)


class Refitter:
    """A gallery is refitted once no change has come for `delay` seconds. A worker that is silent
    for `lease` seconds loses its fit to another, and a fit that is idle for four leases is ended.
    """

    def __init__(
        self,
        database: Database,
        cache: Cache | None,
        vision: Vision,
        delay: float,
        lease: float,
        *,
        large: bool,
    ) -> None:
        self._database, self._cache = database, cache
        self._delay, self._lease, self._large = delay, lease, large
        self._fitter = Fitter(database, vision, _IDLE_LEASES * lease)
        self._loop = Loop("large refit" if large else "refit", self._step, _POLL)
        self._stopping = self._loop.stopping

    @contextmanager
    def running(self) -> Iterator[Loop]:
        with ExitStack() as stack:
            if not self._large:  # Most sites never need the other's process.
                self._fitter.start()
            stack.callback(self._fitter.stop)
            yield stack.enter_context(self._loop)

    def _step(self) -> bool:
        if claim := self._claim():
            with _TRACER.start_as_current_span(
                "refit", attributes={"eigengate.faces": claim.gallery.faces}
            ):
                self._refit(claim)
        return claim is not None

    def _claim(self) -> fits.Claim | None:
        with self._database.read() as connection:
            due = fits.due(connection, self._delay, self._lease, large=self._large)
        for gallery_id in due:
            with self._database.write() as connection:
                if claim := fits.claim(connection, gallery_id, self._lease):
                    return claim
        return None

    def _refit(self, claim: fits.Claim) -> None:
        written = _Written()
        progress, renew_at = Progress("loading", 0.0), written.began + self._lease / 3
        with closing(self._fitter.fit(claim.gallery, _POLL)) as messages:
            for message in messages:
                self._loop.beat()
                if isinstance(message, Fitted):
                    return self._publish(claim, message, written)
                if isinstance(message, Failed):
                    return self._fail(claim, message)
                if isinstance(message, Chunk):
                    progress, written.unstaged[message.position] = _PUBLISHING, message.data
                    written.size += len(message.data)
                    if len(written.unstaged) < chunks.A_TRANSACTION:
                        continue
                if message is None and time.monotonic() < renew_at and not self._stopping.is_set():
                    continue
                with self._database.write() as connection:
                    if self._stopping.is_set():
                        return fits.release(connection, claim)
                    progress = message if isinstance(message, Progress) else progress
                    if not fits.renew(connection, claim, self._lease, progress):
                        return _abandon(claim)
                    _store(connection, claim, message, written)
                renew_at = time.monotonic() + self._lease / 3
        return None

    def _fail(self, claim: fits.Claim, failed: Failed) -> None:
        log.error("fit failed", extra={"gallery": claim.gallery.name, **vars(failed)})
        _RESULTS["failed"].inc()
        with self._database.write() as connection:
            fits.fail(connection, claim, failed.cause)

    def _publish(self, claim: fits.Claim, fitted: Fitted, written: _Written) -> None:
        token = claim.gallery.shard_token if fitted.keeps_shards else claim.token
        with self._database.write() as connection:
            if not fits.publish(
                connection, claim, fitted.summary, fitted.digest, token if fitted.has_shards else 0
            ):
                return _abandon(claim)
            _store(connection, claim, None, written)
        seconds = time.monotonic() - written.began
        details = {"gallery": claim.gallery.name, "revision": fitted.summary.revision}
        cost = {"seconds": round(seconds, 3), "bytes": written.size}
        log.info("model published", extra={**details, "incremental": fitted.keeps_shards, **cost})
        _RESULTS["published"].inc()
        _SECONDS.observe(seconds)
        if self._cache:
            digests = {*written.digests, fitted.digest or ""}
            published.share(self._database, self._cache, claim.gallery.id, claim.token, digests)
        return None


def _store(
    connection: sa.Connection, claim: fits.Claim, message: object, written: _Written
) -> None:
    """In a transaction that holds the claim."""
    if isinstance(message, Remeasured):
        faces.replace_features(connection, message.extractor, message.features)
    if isinstance(message, Shards):
        shards.put(connection, claim.gallery.id, message.token or claim.token, message.shards)
        written.digests.update(shard.blob.digest for shard in message.shards)
        written.size += sum(len(shard.blob.data) for shard in message.shards)
    if written.unstaged:
        fits.stage(connection, claim, written.unstaged)
        written.unstaged = {}


def _abandon(claim: fits.Claim) -> None:
    log.warning("fit abandoned", extra={"gallery": claim.gallery.name})
    _RESULTS["abandoned"].inc()
