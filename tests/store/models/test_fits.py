from dataclasses import replace

import pytest

from eigengate.recognition.fitting import fit
from eigengate.recognition.settings import GallerySettings
from eigengate.recognition.updating import Drift
from eigengate.store.models import chunks, fits
from eigengate.store.models.blob import CHUNK_BYTES, Blob
from eigengate.store.records import galleries
from eigengate.store.records.galleries import Progress
from tests.support.samples import PIXELS, generated


@pytest.fixture
def connection(database):
    with database.write() as connection:
        yield connection


@pytest.fixture
def stale(connection):
    gallery = galleries.create(connection, "g", GallerySettings(), "x")
    galleries.bump(connection, gallery)
    return gallery


@pytest.fixture(scope="module")
def summary():
    return fit(generated(2, 2), GallerySettings(), PIXELS, revision=1).summary


def test_a_refit_waits_for_quiet_but_train_does_not(connection, stale):
    assert fits.due(connection, delay=60, lease=60) == []
    assert fits.due(connection, delay=0, lease=60) == [stale.id]
    galleries.retrain(connection, stale, GallerySettings(), "x")
    assert fits.due(connection, delay=60, lease=60) == [stale.id]


def test_one_worker_holds_a_claim(connection, stale):
    assert fits.claim(connection, stale.id, lease=60)
    assert fits.claim(connection, stale.id, lease=60) is None
    assert fits.due(connection, delay=0, lease=60) == []


def test_a_worker_that_lost_its_lease_writes_nothing(connection, stale, summary):
    late = fits.claim(connection, stale.id, lease=-1)
    current = fits.claim(connection, stale.id, lease=60)
    blob = Blob(bytes(range(256)) * (CHUNK_BYTES // 100))
    fits.stage(connection, late, {0: b"old"})
    fits.stage(connection, current, dict(enumerate(blob.chunks())))
    assert fits.publish(connection, current, summary, blob.digest)

    assert not fits.renew(connection, late, 60, Progress("loading", 0))
    assert not fits.publish(connection, late, replace(summary, rank=99), "old")
    fits.fail(connection, late, "too late")
    gallery = galleries.get(connection, "g")
    assert (gallery.model, gallery.fits, gallery.fit_error) == (summary, 1, None)
    assert chunks.unused(connection) == [(stale.id, late.token, 0)]
    chunks.delete(connection, chunks.unused(connection))
    assert chunks.unused(connection) == []
    assert chunks.whole(connection, gallery.id, gallery.model_token) == blob


def test_an_increment_lasts_from_its_publication_to_the_next_full_fit(connection, stale, summary):
    def staged():
        galleries.bump(connection, stale)
        claim = fits.claim(connection, stale.id, lease=-1)
        fits.stage(connection, claim, {0: b"bytes"})
        return claim

    def unused():
        chunks.delete(connection, found := chunks.unused(connection))
        return sorted(token for _, token, _ in found)

    assert fits.publish(connection, first := staged(), summary, "first")
    killed, increment = staged(), staged()
    assert not fits.publish_increment(connection, killed, summary, "killed", 9, 9)
    assert fits.publish_increment(connection, increment, summary, "increment", 2, 3)
    second = staged()
    assert (unused(), fits.drift(connection, stale)) == ([killed.token], Drift(1, 2, 3))
    assert fits.publish(connection, second, summary, "second")
    assert unused() == [first.token, increment.token]
    assert fits.drift(connection, stale) == Drift(0, 0, 0)


def test_a_change_during_a_fit_makes_another_due(connection, stale, summary):
    claim = fits.claim(connection, stale.id, lease=60)
    galleries.bump(connection, stale)
    fits.publish(connection, claim, summary, "digest")
    assert fits.due(connection, delay=0, lease=60) == [stale.id]


def test_a_failed_fit_backs_off(connection, stale):
    fits.fail(connection, fits.claim(connection, stale.id, lease=60), "no memory")
    assert galleries.get(connection, "g").fit_error == "no memory"
    assert fits.due(connection, delay=0, lease=60) == []
