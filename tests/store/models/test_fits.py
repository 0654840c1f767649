from dataclasses import replace

import pytest

from eigengate.recognition.fitting import fit
from eigengate.recognition.settings import GallerySettings
from eigengate.store.models import chunks, fits, shards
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
    assert fits.publish(connection, current, summary, blob.digest, 0)

    assert not fits.renew(connection, late, 60, Progress("loading", 0))
    assert not fits.publish(connection, late, replace(summary, rank=99), "old", 0)
    fits.fail(connection, late, "too late")
    gallery = galleries.get(connection, "g")
    assert (gallery.model, gallery.fits, gallery.fit_error) == (summary, 1, None)
    (statement,) = chunks.unused(connection)
    connection.execute(statement)
    assert chunks.unused(connection) == []
    assert chunks.whole(connection, gallery.id, gallery.model_token) == blob


def test_shards_last_until_the_next_full_fit(connection, stale, summary):
    def staged(token=None, **people):
        galleries.bump(connection, stale)
        claim = fits.claim(connection, stale.id, lease=-1)
        new = [shards.Shard(int(key[1:]), count, Blob(b"x")) for key, count in people.items()]
        shards.put(connection, stale.id, token or claim.token, new)
        return claim

    def kept(token):
        while statements := chunks.unused(connection):
            list(map(connection.execute, statements))
        return [(one.first_key, one.people) for one in shards.listed(connection, stale.id, token)]

    first = staged(k0=1, k5=2, k9=3)
    assert fits.publish(connection, first, summary, "first", first.token)
    killed, update = staged(k0=7), staged(first.token, k0=0, k5=0, k12=4)
    assert fits.publish(connection, update, summary, None, first.token)
    assert galleries.get(connection, "g").model_digest == "first"
    assert (kept(killed.token), kept(first.token)) == ([], [(0, 0), (9, 3), (12, 4)])
    assert fits.publish(connection, staged(), summary, "small", 0)
    assert kept(first.token) == []


def test_large_galleries_have_a_line_of_their_own(connection, stale):
    galleries.bump(connection, stale, faces=10_000)
    assert [fits.due(connection, 0, 60, large=x) for x in (False, True)] == [[], [stale.id]]


def test_a_change_during_a_fit_makes_another_due(connection, stale, summary):
    claim = fits.claim(connection, stale.id, lease=60)
    galleries.bump(connection, stale)
    fits.publish(connection, claim, summary, "digest", 0)
    assert fits.due(connection, delay=0, lease=60) == [stale.id]


def test_a_failed_fit_backs_off(connection, stale):
    fits.fail(connection, fits.claim(connection, stale.id, lease=60), "no memory")
    assert galleries.get(connection, "g").fit_error == "no memory"
    assert fits.due(connection, delay=0, lease=60) == []
