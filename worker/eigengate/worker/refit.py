"""The loop that claims stale galleries, has them fitted and publishes the models."""

import logging
import threading
import time
from contextlib import closing
from typing import Self

from eigengate.store import faces, fits
from eigengate.store.blob import Blob
from eigengate.store.cache import Cache
from eigengate.store.database import Database
from eigengate.store.errors import Unavailable
from eigengate.store.galleries import Progress
from eigengate.vision.pipeline import Vision
from eigengate.worker.fitter import Failed, Fitted, Fitter, Remeasured

log = logging.getLogger(__name__)

_POLL = 0.25


class Refitter:
    """Runs while its `with` block does.

    A gallery is refitted once no change has come for `delay` seconds. A worker that is silent
    for `lease` seconds loses its fit to another.
    """

    def __init__(
        self, database: Database, cache: Cache | None, vision: Vision, *, delay: float, lease: float
    ) -> None:
        self._database, self._cache = database, cache
        self._delay, self._lease = delay, lease
        self._fitter = Fitter(database.url, vision)
        self._woken, self._stopping = threading.Event(), threading.Event()
        self._threads = [threading.Thread(target=self._run, name="refit")]
        if cache:
            self._threads.append(
                threading.Thread(target=cache.listen, args=(self.wake, self._stopping))
            )

    def __enter__(self) -> Self:
        if not self._database.shared:
            # The data folder's lock is ours, so any lease is a dead process's.
            with self._database.write() as connection:
                fits.release(connection)
        self._fitter.start()
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        self.wake()
        for thread in self._threads:
            thread.join()
        self._fitter.stop()

    def wake(self) -> None:
        self._woken.set()

    def _run(self) -> None:
        while not self._stopping.is_set():
            self._woken.clear()
            try:
                if claim := self._claim():
                    self._refit(claim)
                    continue
            except Unavailable as error:
                log.warning("refits wait for the database", extra={"cause": str(error)})
                self._stopping.wait(1)
            except Exception:
                log.exception("refit loop failed")
                self._stopping.wait(1)
            self._woken.wait(_POLL)

    def _claim(self) -> fits.Claim | None:
        with self._database.read() as connection:
            due = fits.due(connection, self._delay)
        for gallery_id in due:
            with self._database.write() as connection:
                if claim := fits.claim(connection, gallery_id, self._lease):
                    return claim
        return None

    def _refit(self, claim: fits.Claim) -> None:
        progress, renew_at = Progress("loading", 0.0), time.monotonic() + self._lease / 3
        with closing(self._fitter.fit(claim.gallery, _POLL)) as messages:
            for message in messages:
                if isinstance(message, Fitted):
                    return self._publish(claim, message)
                if isinstance(message, Failed):
                    return self._fail(claim, message.error)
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
                renew_at = time.monotonic() + self._lease / 3
        return None

    def _fail(self, claim: fits.Claim, error: str) -> None:
        log.error("fit failed", extra={"gallery": claim.gallery.name, "cause": error})
        with self._database.write() as connection:
            fits.fail(connection, claim, error)

    def _publish(self, claim: fits.Claim, fitted: Fitted) -> None:
        gallery, blob = claim.gallery, Blob(fitted.data)
        with self._database.write() as connection:
            published = fits.publish(connection, claim, fitted.summary, blob)
        details = {"gallery": gallery.name, "revision": fitted.summary.revision}
        log.info("model published" if published else "fit abandoned", extra=details)
        if published and self._cache:
            self._cache.put(gallery.id, blob)
            self._cache.purge(gallery.id, keep=blob.digest)
