import pytest

from eigengate.store.database import Database, sqlite_url


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request, tmp_path):
    shared = request.param == "postgresql"
    url = request.getfixturevalue("postgres_url") if shared else sqlite_url(tmp_path)
    with Database(url) as database:
        yield database
