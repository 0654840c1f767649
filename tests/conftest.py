"""Fixtures for the whole suite: data, real servers and clients."""

import contextlib
import os
import uuid
from pathlib import Path

import pytest
from hypothesis import settings

from tests.support.faces import THESIS
from tests.support.hub import Hub
from tests.support.london import portraits
from tests.support.postgres import running_postgres
from tests.support.redis import RedisProcess
from tests.support.server import ServerProcess
from tests.support.worker import WorkerProcess

settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def shared():
    """The folder of public data sets and models. In CI, one beside the checkout is used unasked."""
    beside = Path(__file__).resolve().parents[2] / "shared"
    default = os.environ.get("CI") == "true" and beside.is_dir() and beside
    if not (folder := os.environ.get("EIGENGATE_SHARED") or default):
        pytest.skip("set EIGENGATE_SHARED to the folder of data sets and models")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def orl():
    """Person ("s1" to "s40") -> paths of their intact ORL pictures. Some people have few."""
    from eigengate.cli.studies.demo import orl_pictures

    return orl_pictures()


@pytest.fixture
def hub():
    """An empty model hub. Give its `env` to anything that pulls."""
    with Hub() as server:
        yield server


@contextlib.contextmanager
def running(process):
    try:
        yield process.start()
    finally:
        process.stop()


@pytest.fixture
def start_server(tmp_path_factory):
    """Starts servers that end with the test. Takes ServerProcess's arguments but the folder."""
    with contextlib.ExitStack() as stack:

        def start(*args, **options):
            server = ServerProcess(tmp_path_factory.mktemp("server"), *args, **options)
            return stack.enter_context(running(server))

        yield start


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """One server for many tests: leave it running, and name galleries with `gallery_name`."""
    with running(ServerProcess(tmp_path_factory.mktemp("server"))) as process:
        yield process


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def server_on_each_database(request, tmp_path_factory):
    url = request.param != "sqlite" and request.getfixturevalue("postgres").create_database()
    options = ["--database", url] if url else []
    with running(ServerProcess(tmp_path_factory.mktemp("server"), *options)) as process:
        yield process


@pytest.fixture(scope="session")
def neural_server(tmp_path_factory, shared):
    """As `server`, with the default models."""
    folder = tmp_path_factory.mktemp("neural")
    with running(ServerProcess(folder, "--models", shared / "models")) as process:
        yield process


@pytest.fixture
def neural(neural_server):
    with neural_server.client() as connected:
        yield connected


@pytest.fixture(scope="session")
def london(shared):
    return portraits(shared)


@pytest.fixture
def client(server):
    with server.client() as connected:
        yield connected


@pytest.fixture
def gallery_name():
    return f"gallery-{uuid.uuid4().hex}"


@pytest.fixture
def redis_server(tmp_path_factory):
    with running(RedisProcess(tmp_path_factory.mktemp("redis"))) as process:
        yield process


@pytest.fixture(scope="session")
def postgres(tmp_path_factory):
    """One PostgreSQL for many tests: leave it running, and work in `postgres_url`."""
    with running_postgres(tmp_path_factory.mktemp("postgres")) as process:
        yield process


@pytest.fixture
def postgres_url(postgres):
    """An empty database of this test's own."""
    return postgres.create_database()


@pytest.fixture
def private_postgres(tmp_path_factory):
    """A PostgreSQL that this test may stop and restart."""
    with running_postgres(tmp_path_factory.mktemp("postgres")) as process:
        yield process


@pytest.fixture
def start_worker(tmp_path_factory):
    """Starts workers that end with the test. Takes a database's URL, then options."""
    with contextlib.ExitStack() as stack:

        def start(*args, **options):
            worker = WorkerProcess(tmp_path_factory.mktemp("worker"), *args, **options)
            return stack.enter_context(running(worker))

        yield start


@pytest.fixture(params=["svd", "nmf"])
def method(request):
    return request.param


@pytest.fixture
def gallery(client, gallery_name, method):
    """An empty gallery on the shared server, once for each of the thesis's recognizers."""
    yield client.create_gallery(gallery_name, method=method, **THESIS)
    client.delete_gallery(gallery_name)
