"""Each gallery as this process matches against it, kept level with the database."""

import logging
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace

import sqlalchemy as sa

from eigengate.recognition.fitting import fit
from eigengate.recognition.matcher import Matcher
from eigengate.recognition.model import Model
from eigengate.store import faces, galleries, models, people
from eigengate.store.cache import Cache
from eigengate.store.database import Database
from eigengate.store.errors import StoreError
from eigengate.store.galleries import Gallery
from eigengate.vision.pipeline import Pipeline, Vision

log = logging.getLogger(__name__)

# A young gallery outgrows its model between two refits, and is quick to fit. Up to this many
# faces, the request that finds it outgrown fits it on the spot, for this process alone.
_YOUNG = 500
_OUTGROWN = 1.25
# Among so few people, each newcomer moves the mean enough to matter.
_FEW = 12


@dataclass(frozen=True)
class View:
    """A gallery at `gallery.revision`. `fits` counts the published models that it has seen."""

    gallery: Gallery
    pipeline: Pipeline
    matcher: Matcher
    fits: int


@dataclass
class _Slot:
    view: View | None = None
    swapping: bool = False
    lock: threading.Lock = field(default_factory=threading.Lock)


class Views:
    def __init__(self, database: Database, cache: Cache | None, vision: Vision) -> None:
        self._database, self._cache, self._vision = database, cache, vision
        self._slots: dict[str, _Slot] = {}
        self._background = ThreadPoolExecutor(1, "swap")

    def current(self, name: str) -> View:
        """A view that holds every change committed before this call, through any server."""
        gallery = self._database.confirm(galleries.get, name)
        slot = self._slots.get(gallery.id) or self._slots.setdefault(gallery.id, _Slot())
        view = slot.view
        if view is None or view.gallery.revision < gallery.revision or _superseded(view, gallery):
            with slot.lock, self._database.read() as connection:
                gallery = galleries.again(connection, gallery)
                view = slot.view
                if view is None or _superseded(view, gallery):
                    view = self._opened(connection, gallery)
                view = slot.view = self._levelled(connection, gallery, view)
        if view.fits < gallery.fits and not slot.swapping:
            slot.swapping = True
            self._background.submit(self._swap, slot, gallery)
        return view

    def forget(self, gallery: Gallery) -> None:
        self._slots.pop(gallery.id, None)

    def close(self) -> None:
        self._background.shutdown(cancel_futures=True)

    def _swap(self, slot: _Slot, gallery: Gallery) -> None:
        """Moves to a newly published model while requests go on with the old one."""
        try:
            with self._database.read() as connection:
                gallery = galleries.again(connection, gallery)
                view = self._levelled(connection, gallery, self._opened(connection, gallery))
            with slot.lock:
                if slot.view and slot.view.fits < view.fits:
                    slot.view = view
        except StoreError as error:
            log.warning("model not swapped", extra={"gallery": gallery.name, "cause": str(error)})
        except Exception:
            log.exception("model not swapped", extra={"gallery": gallery.name})
        finally:
            slot.swapping = False

    def _opened(self, connection: sa.Connection, gallery: Gallery) -> View:
        """The published model with no change applied, or a model of nobody."""
        model = models.load(connection, gallery, self._cache)
        pipeline = self._vision.named(model.summary.extractor if model else gallery.extractor)
        if model is None:
            nobody = faces.load(connection, gallery, pipeline, since=gallery.revision).sample
            model = fit(nobody, gallery.settings, pipeline.extractor, revision=0)
        return _view(gallery, pipeline, model)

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
            matcher = Matcher.of(fit(sample, fitted.settings, pipeline.extractor, gallery.revision))
        else:
            matcher = view.matcher.updated(
                people.changed_since(connection, gallery, since),
                faces.load(connection, gallery, pipeline, since).sample,
            )
        return View(gallery, pipeline, matcher, view.fits)


def _view(gallery: Gallery, pipeline: Pipeline, model: Model) -> View:
    as_fitted = replace(gallery, revision=model.summary.revision)
    return View(as_fitted, pipeline, Matcher.of(model), gallery.fits)


def _superseded(view: View, gallery: Gallery) -> bool:
    """Whether the published model must be used from now on, because Train returned it."""
    if view.fits >= gallery.fits:
        return False
    return view.matcher.model.summary.revision <= gallery.train_revision <= gallery.model_revision
