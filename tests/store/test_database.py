import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from eigengate.recognition.settings import GallerySettings
from eigengate.store import tables
from eigengate.store.database import Database, sqlite_url
from eigengate.store.errors import NotFound, StoreError
from eigengate.store.records import galleries


def test_the_migrations_build_the_tables(database):
    with database.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), tables.metadata) == []
        assert MigrationContext.configure(connection).get_current_revision() == tables.REVISION


def test_a_failed_transaction_leaves_nothing(database):
    with pytest.raises(RuntimeError), database.write() as connection:
        galleries.create(connection, "g", GallerySettings(), "x")
        raise RuntimeError
    with pytest.raises(NotFound):
        database.confirm(galleries.get, "g")


def test_a_read_sees_one_state_and_confirm_sees_the_latest(database):
    with database.write() as connection:
        gallery = galleries.create(connection, "g", GallerySettings(), "x")
    assert database.confirm(galleries.get, "g").revision == 0
    with database.read() as reader:
        assert galleries.get(reader, "g").revision == 0
        with database.write() as connection:
            galleries.bump(connection, gallery)
        assert galleries.get(reader, "g").revision == 0
    assert database.confirm(galleries.get, "g").revision == 1


def test_a_later_schema_is_refused(database):
    with database.write() as connection:
        connection.execute(sa.text("UPDATE alembic_version SET version_num = '9999'"))
    database.close()
    with pytest.raises(StoreError, match="later Eigengate"):
        Database(database.url)


def test_a_data_folder_has_one_writer(tmp_path):
    url = sqlite_url(tmp_path / "odd ?name#%20")
    with Database(url), pytest.raises(StoreError, match="another Eigengate process"):
        Database(url)
    assert (tmp_path / "odd ?name#%20" / "eigengate.db").stat().st_mode & 0o077 == 0


def test_an_old_sqlite_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("sqlite3.sqlite_version_info", (3, 34, 1))
    with pytest.raises(StoreError, match=r"needs 3\.35"):
        Database(sqlite_url(tmp_path))
