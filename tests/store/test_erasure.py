import hashlib
import io
import random
import re
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
import sqlalchemy as sa
from alembic import command, config

from eigengate.recognition.settings import GallerySettings
from eigengate.store import backup, tables
from eigengate.store.database import Database, sqlite_url
from eigengate.store.erasure import Eraser
from eigengate.store.errors import NotFound
from eigengate.store.metrics import Backlog
from eigengate.store.models import fits, published
from eigengate.store.models.cache import KEEP_SECONDS, Cache, Entry
from eigengate.store.paging import Paging
from eigengate.store.records import faces, galleries, people


def mark(number, field):
    """Text that says whose it is, and sorts at random."""
    return f"{hashlib.sha256(f'{number}{field}'.encode()).hexdigest()[:6]}<{field}:{number}>"


def add(connection, gallery_id, numbers, each=1):
    person = {"gallery_id": gallery_id, "created_at": 0, "faces": each, "consent_until": 1}
    texts = ("person_id", "search_text", "display_name")
    rows = [{**person, "key": n, **{field: mark(n, field) for field in texts}} for n in numbers]
    connection.execute(tables.people.insert(), rows)
    cards = [{"key": n, "card": mark(n, "card"), "gallery": gallery_id} for n in numbers]
    if sa.inspect(connection).has_table("cards"):
        connection.execute(
            sa.text("INSERT INTO cards VALUES (:gallery, :card, :key, 0, FALSE)"), cards
        )
    else:
        connection.execute(sa.text("UPDATE people SET card = :card WHERE key = :key"), cards)
    face = {"created_at": 0, "extractor": "x", "adopted": True}
    rows = [
        {
            **face,
            "person_key": n,
            "digest": f"{mark(n, 'digest')}{i}",
            "features": mark(n, "features").encode() * 8,
            "crop": b"\r" * (n * 37 % 6000) + mark(n, "crop").encode(),
        }
        for n in numbers
        for i in range(each)
    ]
    connection.execute(tables.faces.insert(), rows)


def filled(database, name, numbers, each=1):
    with database.write() as connection:
        gallery = galleries.create(connection, name, GallerySettings(), "x")
        add(connection, gallery.id, numbers, each)
        galleries.bump(connection, gallery, people=len(numbers))
    return gallery


def found(folder):
    """Whose marks the files hold. Reading them in this process would drop SQLite's locks."""
    dump = "import sys; [sys.stdout.buffer.write(open(f, 'rb').read()) for f in sys.argv[1:]]"
    data = subprocess.check_output([sys.executable, "-c", dump, *folder.iterdir()])
    return {int(number) for number in re.findall(rb"<[a-z_]+:(\d+)>", data)}


def refit(database):
    with database.write() as connection:
        connection.execute(
            tables.galleries.update().values(model_revision=tables.galleries.c.revision)
        )


def count(database, table):
    with database.read() as connection:
        return connection.scalar(sa.select(sa.func.count()).select_from(table))


def erase(database, between=lambda: None):
    eraser = Eraser(database, None)
    for _ in range(1000):
        if not (eraser.step() or eraser.step()):
            return
        between()
    pytest.fail("the erasure does not end")


def pending(database):
    gallery = database.confirm(galleries.get, "staff")
    return gallery.erased_revision < gallery.deletion_revision


def delete_rows(connection, keys):
    deletion = tables.people.delete().where(tables.people.c.key == sa.bindparam("gone"))
    connection.execute(deletion, [{"gone": key} for key in keys])


EVERYONE = range(1, 4901)
GONE = random.Random(0).sample(EVERYONE, 2450)


@pytest.mark.parametrize("auto_vacuum", ["NONE", "FULL"])
def test_no_byte_of_the_erased_is_left_though_others_go_on_writing(tmp_path, auto_vacuum):
    with closing(sqlite3.connect(tmp_path / "eigengate.db")) as new:
        new.executescript(f"PRAGMA auto_vacuum={auto_vacuum}; VACUUM")
    with Database(sqlite_url(tmp_path)) as database:
        gallery, newcomers = filled(database, "staff", EVERYONE), []
        with database.write() as connection:
            delete_rows(connection, GONE)
            galleries.bump(connection, gallery, erasing=0)
        database._pragma("wal_checkpoint(TRUNCATE)")
        assert found(tmp_path) & set(GONE), "secure_delete alone should leave copies"

        def enrol():
            numbers = range(first := 5000 + len(newcomers), first + 10)
            with database.write() as connection:
                add(connection, gallery.id, numbers)
            newcomers.extend(numbers)

        refit(database)
        erase(database, enrol)
        assert not pending(database)
        for _ in range(30):  # Old bytes must not come back from the writer's cache.
            enrol()
        kept = {*EVERYONE, *newcomers} - set(GONE)
        assert found(tmp_path) == kept
        with database.read() as connection:
            assert connection.scalar(sa.text("PRAGMA integrity_check")) == "ok"
            crops = connection.execute(sa.select(tables.faces.c.person_key, tables.faces.c.crop))
            assert dict(crops.all()) == {
                n: b"\r" * (n * 37 % 6000) + mark(n, "crop").encode() for n in kept
            }
        assert database._pragma("wal_autocheckpoint") == [(1000,)]


def test_what_the_first_release_erased_is_erased_again(tmp_path):
    with backup._Unmigrated(sqlite_url(tmp_path)) as old, old.write() as connection:
        migrations = config.Config(attributes={"connection": connection})
        migrations.set_main_option("script_location", "eigengate.store:migrations")
        command.upgrade(migrations, "0002")
        row = {"id": "g", "name": "staff", "settings": {}, "extractor": "x"}
        row |= {f"{kind}revision": 2 for kind in ("", "deletion_", "model_", "erased_")}
        connection.execute(tables.galleries.insert().values(**row, created_at=0, changed_at=0))
        add(connection, "g", EVERYONE)
        delete_rows(connection, GONE)
    assert found(tmp_path) & set(GONE)
    with Database(sqlite_url(tmp_path)) as database:
        erase(database)
        assert found(tmp_path) == set(EVERYONE) - set(GONE)


def test_an_erasure_waits_for_a_reader_of_the_past(tmp_path):
    with Database(sqlite_url(tmp_path)) as database:
        gallery = filled(database, "staff", [1, 2])
        with database.read() as reader:
            person = people.locked(reader, 1)
            with database.write() as connection:
                people.delete(connection, gallery, person)
            refit(database)
            erase(database)
            assert pending(database)
        erase(database)
        assert (pending(database), found(tmp_path)) == (False, {2})


def test_a_deleted_gallery_vanishes_at_once_and_goes_in_steps(database):
    gallery = filled(database, "staff", range(1, 41), each=3)
    with database.write() as connection:
        claim = fits.claim(connection, gallery.id, 60)
        fits.stage(connection, claim, {0: b"model"})
        people.delete(connection, gallery, people.locked(connection, 1))
        galleries.delete(connection, gallery)
        with pytest.raises(NotFound):
            galleries.again(connection, gallery)
        assert not fits.renew(connection, claim, 60, galleries.Progress("late", 0))
        assert galleries.page(connection, Paging()).items == []
        assert (
            fits.due(connection, delay=0, lease=60)
            == people.without_consent(connection, 1e10)
            == []
        )
    assert next(Backlog(database).collect()).samples[0][:3] == ("eigengate_stale_galleries", {}, 0)
    filled(database, "staff", [100])
    saved = backup.write(database.url, io.BytesIO())
    parts = ("galleries", "people", "faces", "removals", "model_chunks")
    assert [saved[name] for name in parts] == [1, 1, 1, 0, 0]

    left = count(database, tables.faces)
    while Eraser(database, None).step():  # A new one each time, as after a crash.
        before, left = left, count(database, tables.faces)
        assert before - left <= faces.DELETIONS_A_TRANSACTION
        if count(database, tables.galleries) == 1:
            break
    erase(database)
    assert [count(database, tables.metadata.tables[name]) for name in parts] == [1, 1, 1, 0, 0]
    assert database.confirm(lambda c, _: c.scalar(sa.select(tables.deleted_galleries.c.erased)), 0)


def test_a_removal_is_kept_until_no_model_in_use_can_hold_the_person(database):
    gallery = filled(database, "staff", [1, 2])
    for key in (1, 2):
        refit(database)
        with database.write() as connection:
            people.delete(connection, gallery, people.locked(connection, key))
    for later, expected in ((0, [1, 2]), (galleries.KEPT_REMOVALS, [2])):
        with database.write() as connection:
            revision = tables.removals.c.revision
            connection.execute(tables.removals.update().values(revision=revision - later))
        erase(database)
        with database.read() as connection:
            assert sorted(people.erased_since(connection, gallery, -later)) == expected


def test_a_deleted_gallery_is_forgotten_but_never_cached_again(database, redis_server):
    gallery, table = filled(database, "staff", [1]), tables.deleted_galleries
    with database.write() as connection:
        galleries.delete(connection, gallery)
    erase(database)
    assert count(database, table) == 1
    with database.write() as connection:
        connection.execute(table.update().values(deleted_at=table.c.deleted_at - KEEP_SECONDS))
    erase(database)
    assert count(database, table) == 0
    with closing(Cache(redis_server.url)) as cache:
        cache.put(Entry(gallery.id, "digest", *database.sealer.ids()), database.sealer, [b"model"])
        published.share(database, cache, gallery.id, 1, ["digest"])
        assert cache.models() == {}
