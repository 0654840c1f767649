"""`eigengate demo`, as a newcomer runs it."""

import re
import subprocess
import urllib.request

import pytest

from tests.support.server import EIGENGATE, clean_env
from tests.support.waiting import wait_until


def group_is_gone(group):
    listing = subprocess.check_output(["ps", "-A", "-o", "pgid=", "-o", "stat="], text=True)
    rows = (line.split() for line in listing.splitlines())
    return not any(int(pgid) == group and state[0] != "Z" for pgid, state in rows)


@pytest.fixture
def demo(tmp_path):
    # A user's own settings must not reach the demo's server.
    env = clean_env(TMPDIR=str(tmp_path), EIGENGATE_DATABASE=f"sqlite:///{tmp_path}/real.db")
    with subprocess.Popen(
        [EIGENGATE, "demo"],
        cwd=tmp_path,
        env=env,
        stdout=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as process:
        yield process
        process.terminate()


def test_the_demo_shows_each_call_and_leaves_nothing(demo, tmp_path):
    shown, _ = demo.communicate(timeout=240)
    assert demo.returncode == 0
    for words in ("Olivetti", "Enroll", "Train", "Identify", "Compress", "no neural models"):
        assert words in shown
    assert re.search(r"(s\d+)/\d+\.pgm +\1 +match +\1 ", shown)
    assert re.search(r"a stranger +unknown", shown)
    wait_until(lambda: group_is_gone(demo.pid), "the demo's processes to end")
    assert not list(tmp_path.iterdir())


def test_a_terminated_demo_leaves_nothing(demo, tmp_path):
    assert "serving gRPC" in demo.stdout.readline()
    demo.terminate()
    demo.communicate(timeout=60)
    wait_until(lambda: group_is_gone(demo.pid), "the demo's processes to end")
    assert not list(tmp_path.iterdir())


def test_a_kept_demo_prints_a_link_that_signs_in(tmp_path):
    command = [EIGENGATE, "demo", "--keep"]
    with subprocess.Popen(
        command, cwd=tmp_path, env=clean_env(), stdout=subprocess.PIPE, text=True
    ) as kept:
        try:
            line = next(line for line in kept.stdout if "#code=" in line)
            site, code = re.search(r"(http\S+)#code=(\S+)", line).groups()
            headers = {"authorization": f"Bearer {code}", "content-type": "application/json"}
            request = urllib.request.Request(
                f"{site}eigengate.v1.KeyService/SignIn", b"{}", headers
            )
            opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            assert b'"secret":"eg_' in opener.open(request, timeout=30).read()
        finally:
            kept.terminate()
            kept.communicate(timeout=60)
    assert kept.returncode == 0
