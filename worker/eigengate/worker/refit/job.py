"""One refit, in full or as an increment.

It only reads the database. Whatever must be written goes back to the worker as a message.
"""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import IO, TYPE_CHECKING, cast

import sqlalchemy as sa

from eigengate.recognition import archive, updating
from eigengate.recognition.fitting import fit
from eigengate.recognition.model import FittedModel, Increment, Learned
from eigengate.recognition.settings import Method
from eigengate.recognition.summary import Summary
from eigengate.store.database import Database
from eigengate.store.models import fits, published
from eigengate.store.models.blob import ChunkWriter
from eigengate.store.records import galleries, people, streaming
from eigengate.store.records.galleries import Gallery, Progress
from eigengate.vision.extractor import Vector
from eigengate.vision.extractors import Vision

if TYPE_CHECKING:  # OpenCV is slow to load.
    from eigengate.vision.pipeline import Pipeline

_FEATURES_A_MESSAGE = 500


@dataclass(frozen=True)
class Remeasured:
    extractor: str
    features: dict[int, Vector]


@dataclass(frozen=True)
class Chunk:
    position: int
    data: bytes


@dataclass(frozen=True)
class Fitted:
    """Follows the chunks. `coded` counts an increment's people and faces; a full fit has none."""

    summary: Summary
    digest: str
    bytes: int
    coded: tuple[int, int] | None = None


Send = Callable[[Progress | Remeasured | Chunk], None]


def refit(database: Database, vision: Vision, gallery: Gallery, send: Send) -> Fitted:
    with database.read() as connection:
        gallery = galleries.again(connection, gallery)
        pipeline = vision.named(gallery.extractor)
        measure, extractor = partial(_remeasured, pipeline, send), pipeline.extractor
        listed = partial(streaming.enrolled, database, connection, gallery, extractor, measure)
        previous, kept = _previous(connection, gallery), None
        if previous:
            enrolled = listed(since=gallery.model_revision)
            drift = fits.drift(connection, gallery).after(enrolled)
            if enrolled.people and updating.may_update(previous, extractor, drift):
                kept, total = previous, people.count_with_faces(connection, gallery)
        if not kept:
            enrolled = listed()

    if kept:
        summary, increment = updating.update(
            kept, enrolled, revision=gallery.revision, people=total, faces=gallery.faces
        )
        return Fitted(summary, *_sent(increment, send), (enrolled.people, enrolled.faces))
    model = fit(
        enrolled,
        gallery.settings,
        extractor,
        gallery.revision,
        previous=previous.factors if previous else None,
        on_progress=_reporter(send),
    )
    return Fitted(model.summary, *_sent(model, send))


def _previous(connection: sa.Connection, gallery: Gallery) -> Learned | None:
    """What the published model learned, if this fit may build on it and has a use for it."""
    # Old factors hold traces of every face that they were fitted to, deleted ones too.
    if max(gallery.train_revision, gallery.deletion_revision) > gallery.model_revision:
        return None
    # If the model is damaged, it is why the last fit failed.
    if gallery.fit_error or not gallery.model:
        return None
    is_of_use = gallery.settings.method is Method.NMF or updating.is_large(gallery.model)
    return published.learned(connection, gallery) if is_of_use else None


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


def _sent(result: FittedModel | Increment, send: Send) -> tuple[str, int]:
    """Sends the archive as it is written, so that nobody holds it. Returns its digest and size."""
    writer = ChunkWriter(lambda position, data: send(Chunk(position, data)))
    archive.dump(result, cast(IO[bytes], writer))
    return writer.finish(), writer.size
