"""A server is killed or stopped, or its database or disk fails: nothing acknowledged is lost."""

import contextlib
import os
import resource
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest
from grpc import StatusCode

from benchmarks.durability import audit, enrol, impatient, picture, survive
from eigengate.client.errors import UnavailableError
from tests.support.faces import THESIS, nearest
from tests.support.waiting import wait_for_refit, wait_until


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_a_killed_server_loses_no_enrolment(database, start_server, request):
    shared = database == "postgresql"
    options = ("--database", request.getfixturevalue("postgres_url")) if shared else ()
    outcome = survive(start_server(*options), kills=2)
    assert outcome.acknowledged >= 2
    assert (outcome.lost, outcome.torn) == (0, 0)


def test_calls_fail_while_postgres_is_away_and_then_recover(
    private_postgres, start_server, start_worker
):
    url = private_postgres.create_database()
    server = start_server("--database", url, "--no-worker")
    worker = start_worker(url, "--refit-delay", 0, "--lease", 2)
    with impatient(server) as hasty, server.client() as client:
        gallery = client.create_gallery("staff", method="svd", **THESIS)
        acknowledged = {person: enrol(gallery, person) for person in range(3)}
        wait_for_refit(gallery)
        assert nearest(gallery, picture(1)) == "1"

        private_postgres.stop()
        cut_off = hasty.gallery("staff")
        for call in (
            lambda: cut_off.identify(picture(1)),
            lambda: cut_off.verify("1", picture(1)),
            lambda: cut_off.delete_person("1"),
            lambda: enrol(cut_off, 3),
            cut_off.info,
        ):
            with pytest.raises(UnavailableError) as caught:
                call()
            assert caught.value.reason == "STORE_UNAVAILABLE"
        wait_until(lambda: worker.events("database unavailable"), "the worker to notice")

        private_postgres.start()
        acknowledged[4] = enrol(gallery, 4)
        assert wait_for_refit(gallery).model.people == 4

        # A restart that no call witnessed leaves dead connections in the server's pool.
        private_postgres.restart()
        assert nearest(gallery, picture(4)) == "4"
        assert audit(gallery, acknowledged).lost == 0
    assert "Traceback" not in server.output() + worker.output()


def test_sigterm_lets_a_request_finish(postgres_url, start_server):
    server = start_server("--database", postgres_url, "--no-worker")

    def refuses():
        with impatient(server) as latecomer, contextlib.suppress(UnavailableError):
            return not latecomer.gallery("staff").info()
        return True

    with impatient(server) as client, ThreadPoolExecutor(1) as pool:
        gallery = client.create_gallery("staff", **THESIS)
        # The row's lock holds the enrolment inside the server until this block ends.
        with psycopg.connect(postgres_url) as holder:
            holder.execute("SELECT 1 FROM galleries FOR UPDATE")
            enrolment = pool.submit(enrol, gallery, 1)
            waiters = "SELECT 1 FROM pg_locks WHERE pg_backend_pid() = ANY(pg_blocking_pids(pid))"
            wait_until(lambda: holder.execute(waiters).fetchone(), "the enrolment to arrive")
            server.process.terminate()
            wait_until(refuses, "the server to refuse new calls")
            assert not enrolment.done()
        faces = enrolment.result()
    assert server.process.wait(60) == 0
    with psycopg.connect(postgres_url) as connection:
        assert {row[0] for row in connection.execute("SELECT id FROM faces")} == faces


@contextlib.contextmanager
def filled(server):
    ballast = server.data / "ballast"
    ballast.write_bytes(bytes(shutil.disk_usage(server.data).free - 200_000))
    yield
    ballast.unlink()


@contextlib.contextmanager
def limited(server):
    most = max(file.stat().st_size for file in server.data.iterdir()) + 200_000
    pid, limit = server.process.pid, resource.RLIMIT_FSIZE
    before = resource.prlimit(pid, limit)
    resource.prlimit(pid, limit, (most, before[1]))
    yield
    resource.prlimit(pid, limit, before)


@pytest.fixture(params=["small disk", "file size limit"])
def disk(request, tmp_path):
    """A data folder, and a context in which a server has almost no room in it."""
    if not hasattr(resource, "prlimit"):
        pytest.skip("only Linux can take a running server's room away")
    if request.param == "file size limit":
        yield tmp_path, limited
        return
    mount = ["mount", "-t", "tmpfs", "-o", "size=32m,mode=700", "tmpfs", tmp_path]
    if os.geteuid() or subprocess.run(mount, check=False).returncode:
        pytest.skip("this user cannot mount a small disk")
    yield tmp_path, filled
    subprocess.run(["umount", "--lazy", tmp_path], check=True)


def test_a_full_disk_refuses_changes_until_there_is_room(disk, start_server):
    folder, cramped = disk
    server = start_server("--refit-delay", 0, "--lease", 1, data=folder)
    with impatient(server) as client:
        gallery = client.create_gallery("staff", method="svd", **THESIS)
        acknowledged = {person: enrol(gallery, person) for person in range(2)}
        wait_for_refit(gallery)
        with cramped(server):
            with pytest.raises(UnavailableError) as caught:
                for person in range(2, 200):
                    acknowledged[person] = enrol(gallery, person)
            refusal = caught.value
            assert (refusal.code, refusal.reason) == (StatusCode.UNAVAILABLE, "STORE_UNAVAILABLE")
            assert any("disk" in call.get("cause", "") for call in server.events("call"))
            assert nearest(gallery, picture(1)) == "1"
        acknowledged[200] = enrol(gallery, 200)
        assert wait_for_refit(gallery).model.people == len(acknowledged)
    server.kill()
    with server.restart().client() as client:
        outcome = audit(client.gallery("staff"), acknowledged)
    assert (outcome.lost, outcome.torn, outcome.stored_unacknowledged) == (0, 0, 0)
