import gzip
import hashlib
import io
import json
import shutil
from contextlib import nullcontext
from importlib.resources import files

import numpy as np
import pytest
import sqlalchemy as sa
from alembic.config import Config

from eigengate.recognition.settings import GallerySettings
from eigengate.store import backup, tables
from eigengate.store.database import Database, sqlite_url
from eigengate.store.errors import Conflict, StoreError
from eigengate.store.models import fits
from eigengate.store.records import faces, galleries, people


@pytest.fixture(params=["sqlite", "postgresql"])
def target(request, tmp_path):
    if request.param == "sqlite":
        return sqlite_url(tmp_path / "target")
    return request.getfixturevalue("postgres").create_database()


def fill(database):
    """Returns the gallery, and the highest person's key and face's id, both deleted."""
    with database.write() as connection:
        gallery = galleries.create(connection, 'Büro "1"', GallerySettings(), "x")
        for name in [*(f"李 {number}" for number in range(70)), "gone"]:
            person = people.create(connection, gallery, name)
            face = faces.NewFace(name, bytes(range(256)), "x", np.ones(4, np.float32))
            (face_id,), _ = faces.add(connection, gallery, person, [face])
        people.delete(connection, gallery, people.get(connection, gallery, "gone"))
    return gallery, person.key, face_id


def source(data):
    return backup.rewound(io.BytesIO(data))


def saved(url):
    backup.write(url, file := io.BytesIO())
    return file.getvalue()


@pytest.fixture
def sound(tmp_path):
    with Database(sqlite_url(tmp_path / "source")) as database:
        fill(database)
        return saved(database.url)


def contents(database):
    """Opened, and without what a restore adds."""
    with database.read() as connection:
        return {
            name: [
                backup._recoded(name, dict(row), database.sealer.open)
                for row in connection.execute(
                    table.select().order_by(*table.primary_key)
                ).mappings()
                if row.get("kind") != "restored"
            ]
            for name, table in tables.metadata.tables.items()
            if name != "sealing"
        }


def table_names(url):
    with Database(url, read_only=True) as database, database.read() as connection:
        return sa.inspect(connection).get_table_names()


def resealed(data, old, new):
    body = b"".join(gzip.decompress(data).splitlines(keepends=True)[:-1])
    assert old in body
    body = body.replace(old, new)
    return gzip.compress(body + b'{"sha256":"%s"}\n' % hashlib.sha256(body).hexdigest().encode())


def test_every_row_moves_and_no_id_is_used_again(database, target):
    gallery, last_key, last_face = fill(database)
    counts = backup.restore(target, source(saved(database.url)))
    assert (counts["people"], counts["removals"]) == (70, 1)
    with Database(target) as restored:
        assert contents(restored) == contents(database)
        with restored.write() as connection:
            person = people.create(connection, gallery, "new")
            face = faces.NewFace("new", b"crop", "x", np.ones(4, np.float32))
            (face_id,), _ = faces.add(connection, gallery, person, [face])
    assert (person.key, face_id) == (last_key + 1, last_face + 1)


def test_leases_are_cleared(database, target):
    gallery, *_ = fill(database)
    with database.write() as connection:
        assert fits.claim(connection, gallery.id, 3600)
    backup.restore(target, source(saved(database.url)))
    with Database(target, read_only=True) as restored, restored.read() as connection:
        assert fits.due(connection, delay=0, lease=60) == [gallery.id]


def test_changes_during_a_backup_are_left_out(database, target, monkeypatch):
    gallery, *_ = fill(database)
    before, line = contents(database), backup._line

    def line_after_a_change(record):
        if isinstance(record, dict) and "table" in record:
            with database.write() as connection:
                people.create(connection, gallery, record["table"])
        return line(record)

    with monkeypatch.context() as patch:
        patch.setattr(backup, "_line", line_after_a_change)
        data = saved(database.url)
    backup.restore(target, source(data))
    with Database(target) as restored:
        assert contents(restored) == before != contents(database)


def test_only_an_empty_database_is_filled(database, sound):
    database.close()
    backup.restore(database.url, source(sound))
    before = contents(database)
    with pytest.raises(Conflict, match="has rows"):
        backup.restore(database.url, source(sound))
    assert contents(database) == before


@pytest.mark.parametrize("configured", [True, False])
def test_only_a_configured_key_may_be_replaced(database, sound, configured):
    key = {"id": "k", "digest": "d", "name": "n", "scopes": [], "galleries": [], "created_at": 0}
    with database.write() as connection:
        connection.execute(tables.api_keys.insert().values(**key, configured=configured))
    database.close()
    with nullcontext() if configured else pytest.raises(Conflict, match="api_keys"):
        backup.restore(database.url, source(sound))
    assert len(contents(database)["galleries"]) == configured


def test_the_tables_of_another_program_are_left_alone(database, sound):
    with database.write() as connection:
        connection.exec_driver_sql("CREATE TABLE invoices (id integer)")
    database.close()
    before = table_names(database.url)
    with pytest.raises(Conflict, match="invoices"):
        backup.restore(database.url, source(sound))
    assert table_names(database.url) == before


def test_a_refused_row_undoes_everything(sound, target):
    twins = resealed(sound, b'"\\u674e 69"', b'"\\u674e 68"')
    with pytest.raises(StoreError, match="refuses a row"):
        backup.restore(target, source(twins))
    assert table_names(target) == []


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda data: b"", "no Eigengate backup"),
        (lambda data: b"SQLite format 3", "no Eigengate backup"),
        (lambda data: data[:-1], "cut short"),
        (lambda data: data[:900] + bytes([data[900] ^ 1]) + data[901:], "damaged"),
        (lambda data: data + data, "follows its checksum"),
        (lambda data: gzip.compress(gzip.decompress(data).replace(b"69", b"96")), "checksum"),
        (lambda data: resealed(data, b'"version":1,', b'"version":2,'), "version 2.*later"),
        (lambda data: resealed(data, b'"revision":"', b'"revision":"9'), "revision 9.*later"),
    ],
)
def test_a_bad_file_is_refused_before_anything_is_made(sound, tmp_path, spoil, cause):
    with pytest.raises(StoreError, match=cause):
        backup.restore(sqlite_url(tmp_path / "target"), source(spoil(sound)))
    assert not (tmp_path / "target").exists()


def test_a_later_release_loads_the_backup_and_then_migrates(sound, target, tmp_path, monkeypatch):
    revision = json.loads(gzip.decompress(sound).splitlines()[0])["revision"]
    later = shutil.copytree(files("eigengate.store") / "migrations", tmp_path / "migrations")
    (later / "versions" / "later.py").write_text(
        f"from alembic import op\nrevision, down_revision = 'later', {revision!r}\n"
        "def upgrade(): op.execute('CREATE TABLE copies AS SELECT person_id FROM people')\n"
    )
    choose = Config.set_main_option
    monkeypatch.setattr(Config, "set_main_option", lambda c, name, _: choose(c, name, str(later)))
    backup.restore(target, source(sound))
    with Database(target, read_only=True) as restored, restored.read() as connection:
        assert connection.scalar(sa.text("SELECT count(*) FROM copies")) == 70
