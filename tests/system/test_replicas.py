"""Several servers and a separate worker on one PostgreSQL."""

import contextlib
from concurrent.futures import ThreadPoolExecutor

import pytest

from benchmarks.durability import audit, enrol, picture
from eigengate.client.errors import NotFoundError
from tests.support.faces import THESIS, nearest
from tests.support.server import ServerProcess
from tests.support.waiting import wait_for_refit, wait_until


def test_servers_that_start_together_share_one_schema(postgres_url, tmp_path):
    options = ("--database", postgres_url, "--no-worker")
    servers = [ServerProcess(tmp_path / name, *options) for name in "abc"]
    with contextlib.ExitStack() as stack, ThreadPoolExecutor(len(servers)) as pool:
        for server in servers:
            stack.callback(server.stop)
        clients = [stack.enter_context(s.client()) for s in pool.map(ServerProcess.start, servers)]
        clients[0].create_gallery("staff", **THESIS)
        galleries = [client.gallery("staff") for client in clients]
        people = range(12)
        faces = pool.map(lambda person: enrol(galleries[person % 3], person), people)
        acknowledged = dict(zip(people, faces, strict=True))
        assert [audit(gallery, acknowledged).lost for gallery in galleries] == [0, 0, 0]


def changes_show_at_once(one, other, people):
    for person in people:
        enrol(one, person)
        assert nearest(other, picture(person, 9)) == str(person)
        assert nearest(one, picture(person, 9)) == str(person)
        if person % 2:
            wait_for_refit(one)  # So that they are deleted from a model, too.
        other.delete_person(str(person))
        named = one.identify(picture(person), top=20).candidates
        assert named
        assert str(person) not in {candidate.person_id for candidate in named}
        with pytest.raises(NotFoundError):
            one.verify(str(person), picture(person))
        one, other = other, one


def test_a_change_shows_in_the_next_call_to_another_server(
    postgres_url, redis_server, start_server, start_worker
):
    backing = (postgres_url, "--redis", redis_server.url)
    servers = [start_server("--no-worker", "--database", *backing) for _ in range(2)]
    start_worker(*backing, "--refit-delay", 0.2)
    with (
        servers[0].client() as first,
        servers[1].client() as second,
        redis_server.client() as cache,
    ):
        one, other = first.create_gallery("staff", method="svd", **THESIS), second.gallery("staff")
        # Enough people that a server follows changes instead of fitting afresh.
        for person in range(16):
            enrol(one, person)
        one.train()
        wait_until(cache.keys, "the model to be cached")
        assert nearest(other, picture(3, 9)) == "3"
        assert servers[1].events("model loaded")[-1]["source"] == "redis"
        changes_show_at_once(one, other, range(20, 23))

        cache.flushall()
        changes_show_at_once(other, one, range(30, 33))

        redis_server.kill()
        changes_show_at_once(one, other, range(40, 43))
        assert other.train().people == 16

        redis_server.restart()
        wait_until(lambda: one.train() and cache.keys(), "Redis to be used again")

        first.delete_gallery("staff")
        first.create_gallery("staff", **THESIS)
        enrol(one, 50)
        assert [c.person_id for c in other.identify(picture(3)).candidates] == ["50"]


def test_a_corrupt_chunk_is_read_from_the_database_and_mended(
    postgres_url, redis_server, start_server
):
    backing = ("--database", postgres_url, "--redis", redis_server.url)
    fitting, cold = start_server(*backing), start_server(*backing, "--no-worker")
    with fitting.client() as first, cold.client() as second, redis_server.client() as cache:
        gallery = first.create_gallery("staff", method="svd", **THESIS)
        for person in range(3):
            enrol(gallery, person)
        gallery.train()
        fitting.stop()
        (key,) = cache.keys("eigengate:model:*:0")
        intact = cache.get(key)
        cache.setrange(key, len(intact) // 2, b"damage")
        assert nearest(second.gallery("staff"), picture(1, 9)) == "1"
        assert cold.events("model loaded")[0]["source"] == "database"
        assert nearest(cold.restart().client().gallery("staff"), picture(1, 9)) == "1"
        assert cold.events("model loaded")[0]["source"] == "redis"
