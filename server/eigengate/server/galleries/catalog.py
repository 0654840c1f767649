"""Creating, reading and deleting galleries."""

from dataclasses import replace

from eigengate.recognition.settings import GallerySettings, InvalidSettings
from eigengate.server.call import Call
from eigengate.server.errors import WrongState
from eigengate.store.paging import Page, Paging
from eigengate.store.records import doors, galleries, keys
from eigengate.store.records.audit import Kind
from eigengate.store.records.galleries import Gallery
from eigengate.vision.extractor import Extractor, Features


def resolved(call: Call, settings: GallerySettings) -> tuple[GallerySettings, Extractor]:
    """The settings with their embedder's fingerprint, so that no server picks another."""
    embedder = "" if settings.embedder == "auto" else settings.embedder
    if embedder and settings.features not in (Features.AUTO, Features.NEURAL):
        raise InvalidSettings(f"{settings.features} features use no embedder")
    extractor = call.services.vision.choose(settings.framing, settings.features, embedder).extractor
    return replace(settings, embedder=extractor.embedder), extractor


def create(call: Call, name: str, settings: GallerySettings) -> Gallery:
    settings, extractor = resolved(call, settings)
    with call.writing() as connection:
        gallery = galleries.create(connection, name, settings, extractor.name)
        call.record(connection, Kind.GALLERY_CREATED, vars(settings), gallery=gallery.name)
    return gallery


def get(call: Call, name: str) -> Gallery:
    with call.reading(name) as (_, gallery):
        return gallery


def page(call: Call, paging: Paging) -> Page[Gallery]:
    with call.services.database.read() as connection:
        return galleries.page(connection, paging, call.key.galleries)


def delete(call: Call, name: str) -> None:
    with call.changing(name) as (connection, gallery):
        if used := doors.page(connection, Paging(), [gallery.name]).items:
            message = f"the door {used[0].name!r} uses this gallery; delete its doors first"
            raise WrongState("GALLERY_HAS_DOORS", message)
        galleries.delete(connection, gallery)
        # Or they would reach the next gallery to be given this name.
        detail = {
            "people": gallery.people,
            "revoked_keys": keys.withdraw(connection, "galleries", gallery.name),
        }
        call.record(connection, Kind.GALLERY_DELETED, detail, gallery=gallery.name)
