"""PostgreSQL as people run it: each set-up works, or is refused at the start with its cause."""

import io
import os
import signal
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import psycopg
import pytest
import sqlalchemy as sa

from eigengate.recognition.settings import GallerySettings
from eigengate.store import backup
from eigengate.store.database import Database, sqlite_url
from eigengate.store.errors import StoreError, Unavailable
from eigengate.store.paging import Paging
from eigengate.store.records import galleries, people
from tests.support.postgres import PgBouncerProcess
from tests.support.process import free_port
from tests.support.waiting import wait_until


def sql(url, *statements):
    with psycopg.connect(url, autocommit=True) as connection:
        for statement in statements:
            cursor = connection.execute(statement)
        return cursor.fetchall() if cursor.description else None


def use(database):
    name = f"Büro 李 {uuid.uuid4().hex}"
    with database.write() as connection:
        people.create(connection, galleries.create(connection, name, GallerySettings(), "x"), "Zoë")
    gallery = database.confirm(galleries.get, name)
    with database.read() as connection:
        (found,) = people.page(connection, gallery, Paging(), "OË").items
    assert (gallery.name, found.person_id) == (name, "Zoë")


def refusal(url):
    with pytest.raises(StoreError) as refused:
        Database(url)
    assert "\n" not in str(refused.value)
    return str(refused.value)


@contextmanager
def frozen(pids):
    try:
        for pid in pids:
            os.kill(pid, signal.SIGSTOP)
        yield
    finally:
        for pid in pids:
            os.kill(pid, signal.SIGCONT)


def test_the_first_calls_after_a_restart_work(private_postgres):
    with Database(private_postgres.create_database()) as database:
        use(database)
        private_postgres.restart()
        use(database)


@pytest.mark.parametrize("whole", [True, False], ids=["server", "backends"])
def test_a_frozen_server_is_unavailable_until_it_thaws(private_postgres, whole):
    url = private_postgres.create_database()
    with Database(url) as database, ThreadPoolExecutor() as pool:
        use(database)
        others = "datname = current_database() AND pid <> pg_backend_pid()"
        pids = [pid for (pid,) in sql(url, f"SELECT pid FROM pg_stat_activity WHERE {others}")]
        with (
            pytest.raises(Unavailable, match="does not answer"),
            database.write() as connection,
            frozen(pids + [private_postgres.process.pid] * whole),
        ):
            if whole:
                calls = (
                    pool.submit(use, database),
                    pool.submit(database.confirm, galleries.get, "g"),
                )
                assert not database.is_reachable()
                assert all(isinstance(call.exception(60), Unavailable) for call in calls)
            connection.execute(sa.select(1))
        wait_until(database.is_reachable, "the database to answer")
        use(database)


def test_a_slow_statement_is_not_taken_for_a_frozen_server(postgres_url):
    with Database(postgres_url) as database, database.read() as connection:
        assert connection.scalar(sa.text("SELECT 1 FROM pg_sleep(2.5)")) == 1


def test_pgbouncer_may_pool_by_transaction(postgres, postgres_url, tmp_path):
    bouncer = PgBouncerProcess(tmp_path, postgres)
    try:
        url, setting = bouncer.start().pooled(postgres_url), "idle_in_transaction_session_timeout"
        with Database(url) as database, ThreadPoolExecutor(4) as pool:
            list(pool.map(use, [database] * 40))
            with database.write() as connection:
                assert connection.scalar(sa.text(f"SHOW {setting}")) == "10s"
        assert sql(url, f"SHOW {setting}") == [("0",)]
    finally:
        bouncer.stop()


def encoded(postgres, encoding):
    name = f"test_{uuid.uuid4().hex}"
    sql(postgres.url(), f"CREATE DATABASE {name} ENCODING '{encoding}' TEMPLATE template0")
    return postgres.url(name)


def test_an_encoding_must_hold_every_name(postgres):
    with Database(encoded(postgres, "SQL_ASCII")) as database:
        use(database)
    assert "LATIN1" in refusal(encoded(postgres, "LATIN1"))


def test_a_role_needs_rights_but_not_the_database(postgres_url):
    role = f"role_{uuid.uuid4().hex}"
    sql(postgres_url, f"CREATE ROLE {role} LOGIN PASSWORD 'secret'")
    sql(postgres_url, "REVOKE CREATE ON SCHEMA public FROM PUBLIC")
    url = f"postgresql://{role}:secret@{postgres_url.partition('@')[2]}"
    assert "permission denied for schema public; the role must" in refusal(url)
    sql(postgres_url, f"GRANT CREATE ON SCHEMA public TO {role}")
    with Database(url) as database:
        use(database)
    sql(postgres_url, f"REVOKE DELETE ON faces FROM {role}")
    assert "lacks DELETE on the table faces" in refusal(url)


@pytest.mark.parametrize("versions", [[], [("0001",)], [("ae1027a6acf",)]])
def test_the_migrations_of_another_program_are_left_alone(postgres_url, tmp_path, versions):
    rows = [f"INSERT INTO alembic_version VALUES ('{version}')" for (version,) in versions]
    sql(postgres_url, "CREATE TABLE alembic_version (version_num text)", *rows)
    assert "another program's alembic_version" in refusal(postgres_url)
    with Database(sqlite_url(tmp_path)) as source:
        backup.write(source.url, file := io.BytesIO())
    with pytest.raises(StoreError, match="another program's"):
        backup.restore(postgres_url, backup.rewound(file))
    sql(postgres_url, "CREATE SCHEMA eigengate")
    with Database(f"{postgres_url}?options=-csearch_path%3Deigengate") as database:
        use(database)
    assert sql(postgres_url, "SELECT * FROM public.alembic_version") == versions


def test_a_url_may_list_hosts(postgres_url):
    with Database(postgres_url.replace("@", f"@127.0.0.1:{free_port()},")) as database:
        use(database)


def test_a_malformed_url_is_refused(postgres_url):
    assert "colour" in refusal(f"{postgres_url}?colour=red")
    assert "port" in refusal(postgres_url.replace("@", "@127.0.0.1:x,"))
