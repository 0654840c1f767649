"""What is deleted is searched for, byte by byte, in SQLite's files and in Redis."""

import sqlite3
from contextlib import closing

import pytest

from eigengate.client import DeadlineExceededError
from tests.support.faces import enroll_all, split
from tests.support.waiting import wait_for_refit, wait_until

NAME = "Erased-Person-7f3a"


def stored(server, redis_server):
    """Everything on disk and in Redis."""
    files = [file.read_bytes() for file in server.data.glob("eigengate.db*")]
    with redis_server.client() as cache:
        return b"".join(files + [cache.get(key) or b"" for key in cache.scan_iter()])


def traces(server):
    """Pieces of the person's name, crops and features, and of the model that holds them."""
    with closing(sqlite3.connect(f"file:{server.data}/eigengate.db?mode=ro", uri=True)) as record:
        query = (
            "SELECT crop, features FROM faces JOIN people ON key = person_key WHERE person_id = ?"
        )
        blobs = [blob for row in record.execute(query, [NAME]) for blob in row]
        (model,) = record.execute(
            "SELECT data FROM model_chunks ORDER BY -token, position"
        ).fetchone()
    pieces = [blob[at : at + 32] for blob in blobs for at in range(200, len(blob) - 99, 1500)]
    pieces += [model[at : at + 32] for at in range(20000, 900000, 100000)]
    # Runs of one value occur anywhere.
    return [NAME.encode(), NAME.lower().encode(), *(p for p in pieces if len(set(p)) > 12)]


@pytest.fixture
def fitted(start_server, redis_server, orl, request):
    server = start_server("--redis", redis_server.url, "--refit-delay", "0.1")
    with server.client() as client:
        gallery = client.create_gallery("staff", framing="cropped", **getattr(request, "param", {}))
        enroll_all(gallery, split(orl, 5)[0] | {NAME: orl["s40"][:5]})
        gallery.train()
        wait_until(lambda: redis_server.client().keys("*manifest"), "the model to be cached")
        yield server, client, gallery


@pytest.mark.parametrize("fitted", [{}, {"features": "pixels", "method": "nmf"}], indirect=True)
def test_a_deleted_person_leaves_no_bytes(fitted, redis_server, orl):
    server, _, gallery = fitted
    pieces, before = traces(server), stored(server, redis_server)
    assert sum(piece in before for piece in pieces) > 0.9 * len(pieces)

    # A fit that began before the deletion may be under way.
    gallery.enroll("s5", orl["s5"][5:])
    gallery.delete_person(NAME)
    assert NAME not in [one.person_id for one in gallery.identify(orl["s40"][0], top=9).candidates]
    gallery.wait_for_erasure(60)
    after = stored(server, redis_server)
    assert [piece for piece in pieces if piece in after] == []
    assert not gallery.info().model.warm_started
    assert gallery.identify(orl["s5"][0]).person_id == "s5"


def test_a_deleted_gallery_leaves_no_bytes(fitted, redis_server):
    server, client, _ = fitted
    pieces = traces(server)
    client.delete_gallery("staff")

    def gone():
        everything = stored(server, redis_server)
        return not any(piece in everything for piece in pieces)

    wait_until(gone, "the gallery's bytes to go")
    assert redis_server.client().keys() == []


def test_erasure_is_not_finished_while_redis_may_hold_a_copy(fitted, redis_server):
    _, _, gallery = fitted
    redis_server.kill()
    gallery.delete_person(NAME)
    wait_for_refit(gallery)
    with pytest.raises(DeadlineExceededError, match="Redis"):
        gallery.wait_for_erasure(1.5)
    redis_server.restart()
    gallery.wait_for_erasure(60)
    assert not gallery.info().erasure_pending
