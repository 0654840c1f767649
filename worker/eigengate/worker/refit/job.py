"""One refit: of everyone, or in a large gallery, of the shards that hold someone who changed.

It only reads the database. Whatever must be written goes back to the worker as a message.
"""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import IO, TYPE_CHECKING, cast

import numpy as np
import sqlalchemy as sa

from eigengate.recognition import archive, fitting, updating
from eigengate.recognition.model import FittedModel
from eigengate.recognition.sample import Enrolled
from eigengate.recognition.search.index import Keys
from eigengate.recognition.search.matcher import MOST_WITH_WHOLE
from eigengate.recognition.settings import Method
from eigengate.recognition.summary import Summary
from eigengate.store import tables
from eigengate.store.database import Database
from eigengate.store.models import published, shards
from eigengate.store.models.blob import Blob, ChunkWriter
from eigengate.store.models.shards import Shard
from eigengate.store.records import galleries, people, streaming
from eigengate.store.records.galleries import Gallery, Progress
from eigengate.vision.extractor import Extractor, Vector
from eigengate.vision.extractors import Vision

if TYPE_CHECKING:  # OpenCV is slow to load.
    from eigengate.vision.pipeline import Pipeline

_FEATURES_A_MESSAGE = 500
_SHARDS_A_MESSAGE = 8
_KEY = tables.people.c.key


@dataclass(frozen=True)
class Remeasured:
    extractor: str
    features: dict[int, Vector]


@dataclass(frozen=True)
class Chunk:
    position: int
    data: bytes


@dataclass(frozen=True)
class Shards:
    """To be stored together: beside the published ones of that `token`, or else as this fit's."""

    shards: list[Shard]
    token: int | None = None


@dataclass(frozen=True)
class Fitted:
    """Follows the chunks and shards. With no `digest`, the published archive stays."""

    summary: Summary
    digest: str | None
    has_shards: bool
    keeps_shards: bool = False


Send = Callable[[Progress | Remeasured | Chunk | Shards], None]


def refit(database: Database, vision: Vision, gallery: Gallery, send: Send) -> Fitted:
    began = time.perf_counter()
    with database.read() as connection:
        gallery = galleries.again(connection, gallery)
        pipeline = vision.named(gallery.extractor)
        job = _Job(database, gallery, pipeline, send, began)
        previous = _previous(database, connection, gallery)
        finish = (previous and job.update(connection, previous)) or job.fit(connection, previous)
    return finish()


def _previous(
    database: Database, connection: sa.Connection, gallery: Gallery
) -> FittedModel | None:
    """The published model without its shards, if this fit may build on it and has a use for it."""
    # If the model is damaged, it is why the last fit failed.
    if gallery.train_revision > gallery.model_revision or gallery.fit_error:
        return None
    if not (gallery.shard_token or gallery.settings.method is Method.NMF):
        return None
    found = published.load(database, None, connection, gallery, with_shards=False)
    return found[0] if found else None


@dataclass(frozen=True)
class _Job:
    """`fit` and `update` list whom they need, and return the work for after the transaction."""

    database: Database
    gallery: Gallery
    pipeline: "Pipeline"
    send: Send
    began: float

    def fit(self, connection: sa.Connection, previous: FittedModel | None) -> Callable[[], Fitted]:
        gallery, enrolled = self.gallery, self._listed(connection)
        # Old factors hold traces of every face that they were fitted to, deleted ones too.
        if gallery.deletion_revision > gallery.model_revision or not self._measures_as(previous):
            previous = None
        how = gallery.settings, self._extractor, gallery.revision
        start, report = previous.factors if previous else None, _reporter(self.send)

        def finish() -> Fitted:
            if enrolled.people <= MOST_WITH_WHOLE:
                model = fitting.fit(enrolled, *how, previous=start, on_progress=report)
                return Fitted(model.summary, self._sent(model), has_shards=False)
            model, count = fitting.learn(enrolled, *how, previous=start, on_progress=report), 0
            coded = _shards(model, enrolled, 0)
            while some := list(islice(coded, _SHARDS_A_MESSAGE)):
                self.send(Shards(some))
                count += sum(shard.people for shard in some)
                report("coding", 0.8 + 0.15 * count / enrolled.people)
            summary = replace(model.summary, seconds=time.perf_counter() - self.began)
            return Fitted(summary, self._sent(model), has_shards=True)

        return finish

    def update(self, connection: sa.Connection, model: FittedModel) -> Callable[[], Fitted] | None:
        """None if everyone must be coded anew."""
        gallery, since = self.gallery, self.gallery.model_revision
        if not (
            gallery.shard_token and self._measures_as(model) and gallery.faces > MOST_WITH_WHOLE
        ):
            return None
        erased: Keys = np.array(people.erased_since(connection, gallery, since), np.int64)
        changed: Keys = np.array(people.changed_since(connection, gallery, since), np.int64)
        stored = shards.listed(connection, gallery.id, gallery.shard_token)
        count = sum(shard.people for shard in stored)
        if len(changed) > gallery.many_changes or not updating.keeps_codings(
            model, erased, revision=gallery.revision, people=count, faces=gallery.faces
        ):
            return None
        bounds, stale = [*(shard.first_key for shard in stored), 1 << 62], {}
        for at in np.unique(np.searchsorted(bounds, changed, "right") - 1).tolist():
            stale[stored[at]] = self._listed(
                connection, _KEY.between(bounds[at], bounds[at + 1] - 1)
            )
        count += sum(enrolled.people - shard.people for shard, enrolled in stale.items())
        sample = None
        if model.recognizer.codes_alone and updating.needs_learning(model, changed, erased, count):
            sample = self._listed(connection, updating.is_sampled(_KEY, count))

        def finish() -> Fitted:
            for shard, enrolled in stale.items():
                self.send(
                    Shards(list(_shards(model, enrolled, shard.first_key)), gallery.shard_token)
                )
            learned, digest = model, None
            if sample:
                learned = fitting.learn(sample, gallery.settings, self._extractor, gallery.revision)
                digest = self._sent(replace(learned, index=model.index))
            size = {"revision": gallery.revision, "people": count, "faces": gallery.faces}
            seconds = time.perf_counter() - self.began
            summary = updating.described(learned, **size, seconds=seconds, warm_started=not sample)
            return Fitted(summary, digest, has_shards=True, keeps_shards=True)

        return finish

    @property
    def _extractor(self) -> Extractor:
        return self.pipeline.extractor

    def _measures_as(self, model: FittedModel | None) -> bool:
        name = model and model.recognizer.is_current(self._extractor) and model.summary.extractor
        return name == self._extractor.name

    def _listed(self, connection: sa.Connection, *which: sa.ColumnElement[bool]) -> Enrolled:
        measure = partial(_remeasured, self.pipeline, self.send)
        return streaming.enrolled(
            self.database, connection, self.gallery, self._extractor, measure, *which
        )

    def _sent(self, model: FittedModel) -> str:
        """Sends the archive as it is written, and returns its digest."""
        writer = ChunkWriter(lambda position, data: self.send(Chunk(position, data)))
        archive.dump(model, cast(IO[bytes], writer))
        return writer.finish()


def _shards(model: FittedModel, enrolled: Enrolled, first_key: int) -> Iterator[Shard]:
    """At least one. Anyone who was deleted before their turn is left out."""
    faces = max(shards.BYTES // model.index.records.itemsize, 1)
    for number, sample in enumerate(enrolled.in_parts(faces)):
        if sample.people or not number:
            first = int(sample.keys[0]) if number else first_key
            yield Shard(first, sample.people, Blob(model.code(sample).tobytes()))


def _remeasured(
    pipeline: "Pipeline", send: Send, crops: Iterator[tuple[int, bytes]]
) -> Iterator[tuple[int, Vector]]:
    measured = pipeline.remeasure(crops)
    while batch := dict(islice(measured, _FEATURES_A_MESSAGE)):
        send(Remeasured(pipeline.extractor.name, batch))
        yield from batch.items()


def _reporter(send: Send) -> Callable[[str, float], None]:
    reported = ("", 0.0)

    def report(stage: str, fraction: float) -> None:
        nonlocal reported
        if stage != reported[0] or time.monotonic() > reported[1] + 0.2:
            reported = (stage, time.monotonic())
            send(Progress(stage, fraction))

    return report
