import pytest

from eigengate.store.database import Database, sqlite_url


@pytest.fixture
def database(tmp_path):
    with Database(sqlite_url(tmp_path)) as database:
        yield database
