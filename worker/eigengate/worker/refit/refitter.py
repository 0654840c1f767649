"""The loop that claims stale galleries, has them fitted and publishes the models."""

import logging
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager

from eigengate.store.database import Database
from eigengate.store.models import chunks, fits, published
from eigengate.store.models.cache import Cache
from eigengate.store.polling import Loop
from eigengate.store.records import faces
from eigengate.store.records.galleries import Progress
from eigengate.vision.extractors import Vision
from eigengate.worker.refit.fitter import Failed, Fitter
from eigengate.worker.refit.job import Chunk, Fitted, Remeasured

log = logging.getLogger(__name__)

_POLL = 0.25
_IDLE_LEASES = 4
_PUBLISHING = Progress("publishing", 0.95)


class Refitter:
    """A gallery is refitted once no change has come for `delay` seconds. A worker that is silent
    for `lease` seconds loses its fit to another, and a fit that is idle for four leases is ended.
    """

    def __init__(
        self, database: Database, cache: Cache | None, vision: Vision, *, delay: float, lease: float
    ) -> None:
        self._database, self._cache = database, cache
        self._delay, self._lease = delay, lease
        self._fitter = Fitter(database, vision, _IDLE_LEASES * lease)
        self._loop = Loop("refit", self._step, _POLL)
        self._stopping = self._loop.stopping

    @contextmanager
    def running(self) -> Iterator[Loop]:
        if not self._database.shared:
            # The data folder's lock is ours, so any lease is a dead process's.
            with self._database.write() as connection:
                fits.release(connection)
        with ExitStack() as stack:
            self._fitter.start()
            stack.callback(self._fitter.stop)
            if cache := self._cache:
                bell: Loop = Loop("bell", lambda: cache.listen(self._loop.wake, bell.stopping), 1)
                stack.enter_context(bell)
            yield stack.enter_context(self._loop)

    def _step(self) -> bool:
        if claim := self._claim():
            self._refit(claim)
        return claim is not None

    def _claim(self) -> fits.Claim | None:
        with self._database.read() as connection:
            due = fits.due(connection, self._delay, self._lease)
        for gallery_id in due:
            with self._database.write() as connection:
                if claim := fits.claim(connection, gallery_id, self._lease):
                    return claim
        return None

    def _refit(self, claim: fits.Claim) -> None:
        began = time.monotonic()
        progress, renew_at = Progress("loading", 0.0), began + self._lease / 3
        unstaged: dict[int, bytes] = {}
        with closing(self._fitter.fit(claim.gallery, _POLL)) as messages:
            for message in messages:
                self._loop.beat()
                if isinstance(message, Fitted):
                    return self._publish(claim, message, unstaged, began)
                if isinstance(message, Failed):
                    return self._fail(claim, message)
                if isinstance(message, Chunk):
                    progress, unstaged[message.position] = _PUBLISHING, message.data
                    if len(unstaged) < chunks.A_TRANSACTION:
                        continue
                if message is None and time.monotonic() < renew_at and not self._stopping.is_set():
                    continue
                with self._database.write() as connection:
                    if self._stopping.is_set():
                        return fits.release(connection, claim)
                    progress = message if isinstance(message, Progress) else progress
                    if not fits.renew(connection, claim, self._lease, progress):
                        return log.warning("fit abandoned", extra={"gallery": claim.gallery.name})
                    if isinstance(message, Remeasured):
                        faces.replace_features(connection, message.extractor, message.features)
                    if unstaged:
                        fits.stage(connection, claim, unstaged)
                        unstaged = {}
                renew_at = time.monotonic() + self._lease / 3
        return None

    def _fail(self, claim: fits.Claim, failed: Failed) -> None:
        log.error("fit failed", extra={"gallery": claim.gallery.name, **vars(failed)})
        with self._database.write() as connection:
            fits.fail(connection, claim, failed.cause)

    def _publish(
        self, claim: fits.Claim, fitted: Fitted, unstaged: dict[int, bytes], began: float
    ) -> None:
        summary, digest = fitted.summary, fitted.digest
        with self._database.write() as connection:
            if fitted.coded:
                is_held = fits.publish_increment(connection, claim, summary, digest, *fitted.coded)
            else:
                is_held = fits.publish(connection, claim, summary, digest)
            if is_held and unstaged:
                fits.stage(connection, claim, unstaged)
        details = {"gallery": claim.gallery.name, "revision": summary.revision}
        if not is_held:
            return log.warning("fit abandoned", extra=details)
        cost = {"seconds": round(time.monotonic() - began, 3), "bytes": fitted.bytes}
        log.info("model published", extra={**details, "incremental": bool(fitted.coded), **cost})
        if self._cache:
            published.share(self._database, self._cache, claim.gallery, claim.token, digest)
        return None
