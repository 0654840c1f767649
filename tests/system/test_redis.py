"""Redis caches models, and losing it costs only time."""

import pytest

from tests.support.faces import THESIS, enroll_all, nearest, split
from tests.support.waiting import wait_for_refit, wait_until

NAME = "staff *:{x}\n"


@pytest.fixture
def cached(start_server, redis_server, orl):
    """A server whose gallery is fitted and in Redis."""
    server = start_server("--redis", redis_server.url)
    with server.client() as client, redis_server.client() as cache:
        gallery = client.create_gallery(NAME, method="svd", **THESIS)
        enroll_all(gallery, split(orl, 4)[0])
        gallery.train()
        assert nearest(gallery, orl["s5"][0]) == "s5"
        wait_until(cache.keys, "the model to be cached")
    return server


def source_after_restart(server, orl):
    """Where a restarted server finds the model with which it answers correctly."""
    with server.restart().client() as client:
        assert nearest(client.gallery(NAME), orl["s5"][0]) == "s5"
    return server.events("model loaded")[0]["source"]


def test_a_starting_server_loads_from_redis(cached, redis_server, orl):
    assert source_after_restart(cached, orl) == "redis"
    with redis_server.client() as cache:
        keys = cache.keys()
    assert all(key.startswith(b"eigengate:") and NAME.encode() not in key for key in keys)


def test_a_damaged_cache_falls_back_to_the_database(cached, redis_server, orl):
    cached.stop()
    with redis_server.client() as cache:
        cache.setrange(max(cache.keys(), key=cache.strlen), 1000, b"damage")
    assert source_after_restart(cached, orl) == "database"


def test_the_service_works_while_redis_is_down(cached, redis_server, orl):
    redis_server.kill()
    with cached.client() as client:
        gallery = client.gallery(NAME)
        gallery.enroll("newcomer", orl["s35"][:3])
        assert wait_for_refit(gallery).model.people == 5
        assert nearest(gallery, orl["s35"][0]) == "newcomer"
    assert source_after_restart(cached, orl) == "database"
