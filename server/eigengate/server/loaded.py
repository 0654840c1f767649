"""Each gallery as this process matches against it, kept level with the database."""

import logging
import threading
import time
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace

import sqlalchemy as sa

from eigengate.factor.nmf import Solver
from eigengate.recognition.fitting import fit
from eigengate.recognition.sample import Sample
from eigengate.recognition.search.matcher import Matcher
from eigengate.recognition.verdicts import Judge
from eigengate.server import metrics
from eigengate.store.database import Database
from eigengate.store.errors import NotFound
from eigengate.store.models import published
from eigengate.store.models.cache import Cache
from eigengate.store.paging import MAX_SIZE, Paging
from eigengate.store.polling import Loop
from eigengate.store.records import doors, faces, galleries, people
from eigengate.store.records.faces import StoredFeatures
from eigengate.store.records.galleries import KEPT_REMOVALS, Gallery
from eigengate.store.records.people import Person
from eigengate.vision.errors import ExtractorMissing
from eigengate.vision.extractors import Vision
from eigengate.vision.pipeline import Pipeline

log = logging.getLogger(__name__)

# A young gallery outgrows its model between two refits, and is quick to fit. Up to this many
# faces, the request that finds it outgrown fits it on the spot, for this process alone.
_YOUNG = 500
_OUTGROWN = 1.25
# So few faces are fitted in less time than a door takes to look at one.
_TINY = 30
# Among so few people, each newcomer moves the mean enough to matter.
_FEW = 12
_IN_USE_SECONDS = 600
# Longer than any call keeps a matcher.
_WIPE_SECONDS = 60


@dataclass(frozen=True)
class LoadedGallery:
    """A gallery at `gallery.revision`. It stems from the model that was `published`, even if it has
    since been fitted on the spot. Its people were loaded at the revision `opened`."""

    gallery: Gallery
    pipeline: Pipeline
    matcher: Matcher
    published: Gallery
    opened: int

    @property
    def judge(self) -> Judge:
        return Judge(self.matcher)


@dataclass
class _Slot:
    loaded: LoadedGallery | None = None
    used_at: float = 0.0
    # Whether an urgent call found it outgrown.
    awaited: bool = False
    # As it was a while ago, so that no call uses an earlier one.
    earlier: Matcher | None = None
    lock: threading.Lock = field(default_factory=threading.Lock)
    fitting: threading.Lock = field(default_factory=threading.Lock)


class LoadedGalleries:
    """While `upkeep` runs, new models are swapped in and deleted galleries are dropped.

    Beyond `memory` bytes, the galleries used longest ago are dropped too, down to the last one.
    One that exceeds it alone stays, since it would otherwise be loaded again and again.
    """

    def __init__(
        self, database: Database, cache: Cache | None, vision: Vision, memory: int
    ) -> None:
        self._database, self._cache, self._vision, self._memory = database, cache, vision, memory
        self._slots: dict[str, _Slot] = {}
        self._wipe_at = 0.0
        self.upkeep = Loop("galleries", self._tend, 1)

    def current(self, name: str, *, urgent: bool = False) -> LoadedGallery:
        """The gallery with every change committed before this call, through any server.

        An `urgent` call waits for no fit but the very smallest.
        """
        gallery = self._database.confirm(galleries.get, name)
        slot = self._slots.get(gallery.id) or self._slots.setdefault(gallery.id, _Slot())
        slot.used_at = time.monotonic()
        loaded = self._levelled(slot, gallery)
        outgrown = _is_outgrown(loaded)
        if outgrown and (not urgent or loaded.gallery.faces <= _TINY):
            with slot.fitting:
                self._fit(slot)
            loaded = self._levelled(slot, gallery)
        elif outgrown or loaded.published.fits < gallery.fits:
            slot.awaited |= outgrown
            self.upkeep.wake()
        return loaded

    def names(self, keys: Iterable[int | None]) -> dict[int, people.Name]:
        """Models hold keys alone. Anyone who was deleted just now is left out."""
        wanted = frozenset(key for key in keys if key is not None)
        return self._database.confirm(people.names, wanted) if wanted else {}

    def newest(self, name: str) -> LoadedGallery:
        """As `current`, and it waits for the latest published model to load."""
        loaded = self.current(name)
        return self._swap_in(self._slots.get(loaded.gallery.id, _Slot()), loaded)

    def preload(self) -> None:
        """Loads the galleries that have doors, so that no door is the first to ask."""
        with self._database.read() as connection:
            names = {door.gallery for door in doors.page(connection, Paging(MAX_SIZE)).items}
        for name in names:
            with suppress(NotFound, ExtractorMissing):
                self.current(name, urgent=True)

    def enrolled(self, loaded: LoadedGallery, person: Person) -> Sample:
        """The faces of one person that were not adopted."""
        with self._database.read() as connection:
            extractor = loaded.pipeline.extractor
            stored = faces.load_enrolled(connection, loaded.gallery, extractor, person)
        return self._measured(stored, loaded.pipeline)

    def faces_of(self, loaded: LoadedGallery, keys: Collection[int]) -> Sample:
        with self._database.read() as connection:
            stored = faces.load_people(connection, loaded.gallery, loaded.pipeline.extractor, keys)
        return self._measured(stored, loaded.pipeline)

    def _levelled(self, slot: _Slot, gallery: Gallery) -> LoadedGallery:
        loaded = slot.loaded
        if loaded is None or _is_behind(loaded, gallery):
            with slot.lock:
                loaded = slot.loaded
                if loaded is None or _is_behind(loaded, gallery):
                    loaded = slot.loaded = self._caught_up(gallery, loaded)
            self._trim()
        return loaded

    def _caught_up(self, gallery: Gallery, loaded: LoadedGallery | None) -> LoadedGallery:
        with self._database.read() as connection:
            gallery = galleries.again(connection, gallery)
            if loaded is None or _superseded(loaded, gallery):
                loaded = self._opened(connection, gallery)
            if _is_extended(loaded, gallery):
                loaded = self._extended(connection, loaded, gallery)
            if (since := loaded.gallery.revision) >= gallery.revision:
                return loaded
            changed = people.changed_since(connection, gallery, since)
            stored = faces.load(connection, gallery, loaded.pipeline.extractor, since)
        present = self._measured(stored, loaded.pipeline)
        return replace(loaded, gallery=gallery, matcher=loaded.matcher.updated(changed, present))

    def _extended(
        self, connection: sa.Connection, loaded: LoadedGallery, gallery: Gallery
    ) -> LoadedGallery:
        """With all that a refit changed but its shards: this process codes their people itself."""
        model = loaded.matcher.model
        if gallery.model_digest != loaded.published.model_digest:
            source = self._database, self._cache, connection, gallery
            model, _ = published.load(*source, with_shards=False) or (model, "")
        model = replace(model, summary=gallery.model or model.summary)
        return replace(loaded, matcher=loaded.matcher.under(model), published=gallery)

    def _fit(self, slot: _Slot) -> None:
        """Fits an outgrown gallery. Other calls go on with its old model meanwhile."""
        if not ((loaded := slot.loaded) and _is_outgrown(loaded)):
            return
        extractor = loaded.pipeline.extractor
        with self._database.read() as connection:
            gallery = galleries.again(connection, loaded.gallery)
            stored = faces.load(connection, gallery, extractor)
        # The thesis's slower solvers are the worker's business.
        settings = replace(loaded.matcher.model.summary.settings, solver=Solver.HALS)
        model = fit(self._measured(stored, loaded.pipeline), settings, extractor, gallery.revision)
        with slot.lock:
            if slot.loaded and slot.loaded.published.fits == loaded.published.fits:
                slot.loaded = replace(loaded, gallery=gallery, matcher=Matcher.of(model))

    def _measured(self, stored: StoredFeatures, pipeline: Pipeline) -> Sample:
        return stored.completed(pipeline.remeasure(faces.crops(self._database, stored.outdated)))

    def _swap_in(self, slot: _Slot, loaded: LoadedGallery) -> LoadedGallery:
        """Takes in what was published since. Requests go on meanwhile if a full fit must load."""
        gallery = self._database.confirm(galleries.again, loaded.gallery)
        if loaded.published.fits >= gallery.fits or _is_extended(loaded, gallery):
            loaded = self._levelled(slot, gallery)
            if loaded.published.model_revision - loaded.opened <= gallery.many_changes:
                return loaded
        fresh = self._caught_up(loaded.gallery, None)
        with slot.lock:
            if slot.loaded and slot.loaded.published.fits <= fresh.published.fits:
                slot.loaded = fresh
        return fresh

    def _tend(self) -> None:
        for gallery_id, slot in list(self._slots.items()):
            if not (loaded := slot.loaded):
                continue
            try:
                self._swap_in(slot, loaded)
                if slot.awaited:
                    with slot.fitting:
                        slot.awaited = False
                        self._fit(slot)
            except (NotFound, ExtractorMissing):
                self._slots.pop(gallery_id, None)
        self._trim()
        if time.monotonic() > self._wipe_at:
            self._wipe_at = time.monotonic() + _WIPE_SECONDS
            for slot in list(self._slots.values()):
                if slot.earlier:
                    slot.earlier.wipe()
                slot.earlier = slot.loaded.matcher if slot.loaded else None

    def _trim(self) -> None:
        held = oversized = 0
        newest_first = sorted(list(self._slots.items()), key=lambda item: -item[1].used_at)  # noqa: C414
        for gallery_id, slot in newest_first:
            size = loaded.matcher.bytes if (loaded := slot.loaded) else 0
            is_in_use = time.monotonic() < slot.used_at + _IN_USE_SECONDS
            if size > self._memory and is_in_use:
                oversized += size
            elif loaded and held and held + size > self._memory:
                self._slots.pop(gallery_id, None)
                if is_in_use:
                    log.warning("gallery dropped for lack of memory", extra=_sized(loaded))
            else:
                held += size
        metrics.MODEL_BYTES.set(held + oversized)

    def _opened(self, connection: sa.Connection, gallery: Gallery) -> LoadedGallery:
        """The last full fit with no increment or change applied, or a model of nobody."""
        if found := published.load(self._database, self._cache, connection, gallery):
            model, source = found
            pipeline = self._vision.named(model.summary.extractor)
            if self._cache:
                metrics.CACHE.labels("hit" if source == "redis" else "miss").inc()
        else:
            pipeline = self._vision.named(gallery.extractor)
            nobody = Sample.of_nobody(pipeline.extractor.size)
            model = fit(nobody, gallery.settings, pipeline.extractor, revision=0)
        revision, matcher = model.summary.revision, Matcher.of(model)
        loaded = LoadedGallery(
            replace(gallery, revision=revision), pipeline, matcher, gallery, gallery.model_revision
        )
        metrics.LOADS.inc()
        if matcher.bytes > self._memory:
            log.warning("gallery exceeds --model-memory", extra=_sized(loaded))
        return loaded


def _sized(loaded: LoadedGallery) -> dict[str, object]:
    return {"gallery": loaded.gallery.name, "mebibytes": loaded.matcher.bytes >> 20}


def _is_outgrown(loaded: LoadedGallery) -> bool:
    fitted, gallery = loaded.matcher.model.summary, loaded.gallery
    return (
        fitted.revision < gallery.revision
        and gallery.faces <= _YOUNG
        and (
            not fitted.faces / _OUTGROWN <= gallery.faces <= fitted.faces * _OUTGROWN
            or (fitted.people < _FEW and fitted.people != gallery.people)
        )
    )


def _is_behind(loaded: LoadedGallery, gallery: Gallery) -> bool:
    return (
        loaded.gallery.revision < gallery.revision
        or _is_extended(loaded, gallery)
        or _superseded(loaded, gallery)
    )


def _is_extended(loaded: LoadedGallery, gallery: Gallery) -> bool:
    """Whether the refits since it was loaded left everyone else's records as they were."""
    return (
        loaded.published.fits < gallery.fits
        and 0 < gallery.shard_token == loaded.published.shard_token
        and loaded.gallery.revision >= gallery.erased_revision - KEPT_REMOVALS
    )


def _superseded(loaded: LoadedGallery, gallery: Gallery) -> bool:
    """Whether the published model must be used from now on: Train returned it, or the
    loaded one was fitted to something that is reported as erased."""
    if loaded.published.fits >= gallery.fits or _is_extended(loaded, gallery):
        return False
    fitted = loaded.matcher.model.summary.revision
    return (
        loaded.published.model_revision < gallery.train_revision <= gallery.model_revision
        or fitted < gallery.erased_revision
    )
