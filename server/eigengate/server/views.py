"""Each gallery as this process matches against it, kept level with the database."""

import threading
import time
from dataclasses import dataclass, field, replace

import sqlalchemy as sa

from eigengate.factor.nmf import Solver
from eigengate.recognition.fitting import fit
from eigengate.recognition.matcher import Matcher
from eigengate.server import metrics
from eigengate.store import faces, galleries, models, people
from eigengate.store.cache import Cache
from eigengate.store.database import Database
from eigengate.store.errors import NotFound
from eigengate.store.galleries import Gallery
from eigengate.vision.errors import ExtractorMissing
from eigengate.vision.pipeline import Pipeline, Vision
from eigengate.worker.loop import Loop

# A young gallery outgrows its model between two refits, and is quick to fit. Up to this many
# faces, the request that finds it outgrown fits it on the spot, for this process alone.
_YOUNG = 500
_OUTGROWN = 1.25
# Among so few people, each newcomer moves the mean enough to matter.
_FEW = 12


@dataclass(frozen=True)
class View:
    """A gallery at `gallery.revision`. It stems from the `fits`-th published model, which was of
    revision `published`, even if it has since been fitted on the spot."""

    gallery: Gallery
    pipeline: Pipeline
    matcher: Matcher
    fits: int
    published: int


@dataclass
class _Slot:
    view: View | None = None
    used_at: float = 0.0
    lock: threading.Lock = field(default_factory=threading.Lock)


class Views:
    """While `upkeep` runs, new models are swapped in and deleted galleries are dropped.

    Beyond `memory` bytes, the galleries used longest ago are dropped too, down to the last one.
    """

    def __init__(
        self, database: Database, cache: Cache | None, vision: Vision, memory: int
    ) -> None:
        self._database, self._cache, self._vision, self._memory = database, cache, vision, memory
        self._slots: dict[str, _Slot] = {}
        self.upkeep = Loop("views", self._tend, 1)

    def current(self, name: str) -> View:
        """A view that holds every change committed before this call, through any server."""
        gallery = self._database.confirm(galleries.get, name)
        slot = self._slots.get(gallery.id) or self._slots.setdefault(gallery.id, _Slot())
        view, slot.used_at = slot.view, time.monotonic()
        if view is None or _is_behind(view, gallery):
            with slot.lock:
                view = slot.view
                if view is None or _is_behind(view, gallery):
                    view = slot.view = self._caught_up(gallery, view)
            self._trim()
        if view.fits < gallery.fits:
            self.upkeep.wake()
        return view

    def _caught_up(self, gallery: Gallery, view: View | None) -> View:
        with self._database.read() as connection:
            gallery = galleries.again(connection, gallery)
            if view is None or _superseded(view, gallery):
                view = self._opened(connection, gallery)
            return self._levelled(connection, gallery, view)

    def _tend(self) -> None:
        for gallery_id, slot in list(self._slots.items()):
            if not (view := slot.view):
                continue
            try:
                if view.fits < self._database.confirm(galleries.again, view.gallery).fits:
                    # Requests go on with the old view while this one loads.
                    fresh = self._caught_up(view.gallery, None)
                    with slot.lock:
                        if slot.view and slot.view.fits < fresh.fits:
                            slot.view = fresh
            except (NotFound, ExtractorMissing):
                self._slots.pop(gallery_id, None)
        self._trim()

    def _trim(self) -> None:
        held = 0
        newest_first = sorted(list(self._slots.items()), key=lambda item: -item[1].used_at)  # noqa: C414
        for gallery_id, slot in newest_first:
            size = view.matcher.bytes if (view := slot.view) else 0
            if held and size and held + size > self._memory:
                self._slots.pop(gallery_id, None)
            else:
                held += size
        metrics.MODEL_BYTES.set(held)

    def _opened(self, connection: sa.Connection, gallery: Gallery) -> View:
        """The published model with no change applied, or a model of nobody."""
        if loaded := models.load(self._database, self._cache, connection, gallery):
            model, source = loaded
            pipeline = self._vision.named(model.summary.extractor)
            if self._cache:
                metrics.CACHE.labels("hit" if source == "redis" else "miss").inc()
        else:
            pipeline = self._vision.named(gallery.extractor)
            nobody = faces.load(connection, gallery, pipeline, since=gallery.revision).sample
            model = fit(nobody, gallery.settings, pipeline.extractor, revision=0)
        as_fitted = replace(gallery, revision=model.summary.revision)
        return View(as_fitted, pipeline, Matcher.of(model), gallery.fits, gallery.model_revision)

    def _levelled(self, connection: sa.Connection, gallery: Gallery, view: View) -> View:
        since, fitted = view.gallery.revision, view.matcher.model.summary
        if since >= gallery.revision:
            return view
        pipeline = view.pipeline
        if gallery.faces <= _YOUNG and (
            not fitted.faces / _OUTGROWN <= gallery.faces <= fitted.faces * _OUTGROWN
            or (fitted.people < _FEW and fitted.people != gallery.people)
        ):
            sample = faces.load(connection, gallery, pipeline).sample
            # The thesis's slower solvers are the worker's business.
            settings = replace(fitted.settings, solver=Solver.HALS)
            matcher = Matcher.of(fit(sample, settings, pipeline.extractor, gallery.revision))
        else:
            matcher = view.matcher.updated(
                people.changed_since(connection, gallery, since),
                faces.load(connection, gallery, pipeline, since).sample,
            )
        return replace(view, gallery=gallery, matcher=matcher)


def _is_behind(view: View, gallery: Gallery) -> bool:
    return view.gallery.revision < gallery.revision or _superseded(view, gallery)


def _superseded(view: View, gallery: Gallery) -> bool:
    """Whether the published model must be used from now on: Train returned it, or the view's
    own was fitted to something that is reported as erased."""
    if view.fits >= gallery.fits:
        return False
    fitted = view.matcher.model.summary.revision
    return (
        view.published < gallery.train_revision <= gallery.model_revision
        or fitted < gallery.erased_revision
    )
