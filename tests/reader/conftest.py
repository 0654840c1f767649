import contextlib

import pytest

from tests.conftest import running
from tests.support.reader import CameraCommand
from tests.support.video import RtspCamera


@pytest.fixture
def camera(tmp_path):
    with running(RtspCamera(tmp_path / "camera")) as process:
        yield process


@pytest.fixture
def start(tmp_path_factory):
    """Starts commands that end with the test. Takes a server, a key, words and variables."""
    with contextlib.ExitStack() as stack:

        def start(server, key, *words, **env):
            env |= {"EIGENGATE_SERVER": server.address, "EIGENGATE_API_KEY": key}
            command = CameraCommand(tmp_path_factory.mktemp("command"), *words, env=env)
            return stack.enter_context(running(command))

        yield start
