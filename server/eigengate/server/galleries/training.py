"""Train: ask the workers for a fit from scratch, and follow it."""

import time
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from eigengate.recognition.settings import GallerySettings
from eigengate.recognition.summary import Summary
from eigengate.server import versions
from eigengate.server.call import Call
from eigengate.server.errors import (
    WrongState,
    invalid,
    stopping,
)
from eigengate.server.galleries import catalog
from eigengate.store.records import galleries
from eigengate.store.records.audit import Kind
from eigengate.store.records.galleries import Gallery, Progress
from eigengate.vision.extractor import Extractor, Features

_WAITING = Progress("waiting", 0.0)


def train(
    call: Call, name: str, changes: Mapping[str, Any], version: str
) -> Iterator[Progress | Summary]:
    """Yields progress, then the model. The fit goes on if the caller leaves."""
    asked, revision = _ask(call, name, changes, version)
    call.services.wake()
    began, shown = time.monotonic(), _WAITING
    yield shown
    while True:
        call.checkpoint()
        if call.services.draining.is_set() and not shown.fraction:
            raise stopping()
        gallery = call.services.database.confirm(galleries.again, asked)
        if gallery.model and gallery.model_revision >= revision:
            yield gallery.model
            return
        if gallery.failed_revision >= revision:
            raise WrongState("FIT_FAILED", f"the fit failed: {gallery.fit_error}")
        if gallery.progress and gallery.progress.fraction >= shown.fraction:
            if gallery.progress != shown:
                yield gallery.progress
            shown = gallery.progress
        time.sleep(min(0.003 + (time.monotonic() - began) / 100, 0.2))


def validate(call: Call, name: str, changes: Mapping[str, Any]) -> None:
    _settings(call, catalog.get(call, name), changes)


def _ask(call: Call, name: str, changes: Mapping[str, Any], version: str) -> tuple[Gallery, int]:
    with call.changing(name) as (connection, gallery):
        versions.check(gallery, version)
        settings, extractor = _settings(call, gallery, changes)
        revision = galleries.retrain(connection, gallery, settings, extractor.name)
        call.record(connection, Kind.GALLERY_TRAINED, changes, gallery=gallery.name)
    return gallery, revision


def _settings(
    call: Call, gallery: Gallery, changes: Mapping[str, Any]
) -> tuple[GallerySettings, Extractor]:
    settings = gallery.settings
    if changes.get("features") in (Features.PIXELS, Features.TEXTURE):
        settings = replace(settings, embedder="")
    given = {name: value for name, value in changes.items() if value != ""}
    settings, extractor = catalog.resolved(call, replace(settings, **given))
    if not gallery.faces and not changes:
        raise WrongState("NO_FACES", f"the gallery {gallery.name!r} has no faces to train on")
    most = min(gallery.faces, extractor.size)
    if extractor.population:  # It factorizes one coding for each person.
        most = min(most, gallery.people, extractor.population.means.shape[1])
    if gallery.faces and changes.get("rank", 0) > most:
        message = f"rank {settings.rank} is beyond the data, which allows at most {most}"
        raise invalid(message, "RANK_TOO_LARGE")
    return settings, extractor
