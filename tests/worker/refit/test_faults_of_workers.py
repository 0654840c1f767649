"""A worker dies, stalls or cannot fit a gallery, and the right model is published all the same."""

import os
import signal

import psycopg
import pytest

from benchmarks.durability import enrol, picture
from eigengate.client.errors import FailedPreconditionError
from eigengate.store.database import Database
from eigengate.store.errors import Unavailable
from eigengate.store.records import galleries
from tests.support.faces import THESIS, nearest
from tests.support.waiting import wait_for_refit, wait_until

QUICK = ("--refit-delay", 0, "--lease", 1)


@pytest.fixture
def client(postgres_url, start_server):
    with start_server("--database", postgres_url, "--no-worker").client() as connected:
        yield connected


@pytest.fixture
def sql(postgres_url):
    with psycopg.connect(postgres_url, autocommit=True) as connection:
        yield connection.execute


@pytest.fixture
def staff(client):
    return client.create_gallery("staff", method="svd", **THESIS)


@pytest.fixture
def fitting(staff, sql, postgres_url, start_worker):
    """A worker that has claimed a fit, and stays in it because its fit process is frozen."""
    worker = start_worker(postgres_url, *QUICK)
    os.killpg(worker.process.pid, signal.SIGSTOP)
    worker.process.send_signal(signal.SIGCONT)
    enrol(staff, 0)
    wait_until(sql_row(sql, "SELECT 1 FROM galleries WHERE lease_until > 0"), "the claim")
    return worker


def sql_row(sql, query):
    return lambda: sql(query).fetchone()


def test_another_worker_takes_over_from_a_killed_one(fitting, staff, postgres_url, start_worker):
    fitting.kill()
    enrol(staff, 1)
    assert staff.info().model is None
    assert nearest(staff, picture(1, 9)) == "1"
    start_worker(postgres_url, *QUICK)
    assert wait_for_refit(staff).model.people == 2


def test_a_worker_that_wakes_late_publishes_nothing(
    fitting, staff, sql, postgres_url, start_worker
):
    fitting.process.send_signal(signal.SIGSTOP)
    try:
        start_worker(postgres_url, *QUICK)
        enrol(staff, 1)
        wait_for_refit(staff)
        published = sql_row(sql, "SELECT fits, model_revision, model_digest FROM galleries")
        before = published()
    finally:
        os.killpg(fitting.process.pid, signal.SIGCONT)
    # If the pause caught it inside a write, PostgreSQL has ended its session instead.
    endings = ("fit abandoned", "database unavailable")
    wait_until(lambda: any(map(fitting.events, endings)), "the late worker to give up")
    assert published() == before
    assert not fitting.events("model published")


def test_a_hung_fit_is_ended_and_work_goes_on(fitting, client, staff, sql):
    other = client.create_gallery("visitors", method="svd", **THESIS)
    enrol(other, 1)
    assert "hung" in wait_until(lambda: staff.info().fit_error, "the fit to be ended")
    assert "stopped" in fitting.events("fit failed")[0]["detail"]
    assert wait_for_refit(other).model.people == 1
    assert staff.train().people == 1


def test_a_stall_inside_a_write_does_not_lock_a_gallery_for_good(staff, postgres_url):
    with Database(postgres_url) as stalled, pytest.raises(Unavailable), stalled.write() as held:
        galleries.delete(held, galleries.get(held, "staff", lock=True))
        enrol(staff, 0)
    assert nearest(staff, picture(0)) == "0"


def test_a_fit_that_always_fails_backs_off_and_blocks_no_other(
    client, staff, sql, postgres_url, start_worker
):
    enrol(staff, 0)
    sql("UPDATE faces SET features = 'bad'")
    worker = start_worker(postgres_url, *QUICK)

    def retry_after(failures):
        query = f"SELECT retry_at FROM galleries WHERE failures = {failures}"
        return wait_until(sql_row(sql, query), "the fit to fail")[0]

    first = retry_after(1)
    assert retry_after(2) - first >= 4
    assert staff.info().fit_error == "an internal error; see the worker's log"
    assert "Traceback" in worker.events("fit failed")[0]["detail"]

    other = client.create_gallery("visitors", method="svd", **THESIS)
    enrol(other, 1)
    assert wait_for_refit(other).model.people == 1
    with pytest.raises(FailedPreconditionError, match="the fit failed"):
        staff.train()

    staff.delete_person("0")
    enrol(staff, 2)
    assert staff.train().people == 1
    assert not staff.info().fit_error
