"""Starting with and without the neural models, against a hub on this machine."""

import shlex
import subprocess
from pathlib import Path

import pytest

from eigengate.vision.networks.catalog import KNOWN_MODELS, SFACE, YUNET
from tests.support.process import require_program
from tests.support.server import EIGENGATE, KEY, clean_env

COST = "most ordinary photographs are not recognized"


@pytest.fixture
def stocked_hub(hub, shared):
    pulled = (one.file for one in KNOWN_MODELS if one.repository)
    hub.files = {file: (shared / "models" / file).read_bytes() for file in pulled}
    return hub


def show(server, **settings):
    with server.client() as client:
        client.create_gallery("staff", **settings)
    command = [EIGENGATE, "galleries", "show", "staff", "--server", server.address]
    return subprocess.check_output(command, env=clean_env(EIGENGATE_API_KEY=KEY), text=True)


def test_a_bare_server_downloads_nothing_and_says_what_that_costs(start_server, hub):
    server = start_server(env=hub.env)
    assert not hub.asked
    assert COST in server.stdout.read_text()
    assert "eigengate models pull" in server.stdout.read_text()


def test_a_server_starts_when_the_pull_fails(start_server, hub, tmp_path):
    server = start_server("--pull", "--models", tmp_path / "new", env=hub.env)
    assert f"put them in {tmp_path / 'new'}" in server.output()
    assert COST in show(server)


def test_a_server_reads_what_it_pulled(start_server, stocked_hub):
    server = start_server("--pull", env=stocked_hub.env)
    assert {YUNET.file, SFACE.file} <= {file.name for file in (server.data / "models").iterdir()}
    shown = show(server)
    assert "/neural-" in shown
    assert COST not in shown + server.output()


def test_the_demo_uses_what_it_pulled(stocked_hub, tmp_path):
    command, env = [EIGENGATE, "demo", "--pull"], clean_env(**stocked_hub.env)
    shown = subprocess.check_output(command, cwd=tmp_path, env=env, text=True)
    assert ["neural", "metric"] in [line.split()[:2] for line in shown.splitlines()]
    assert "no neural models" not in shown


@pytest.mark.parametrize("target", ["demo", "serve"])
def test_make_pulls_with_the_options_that_it_runs_with(target):
    command = [require_program("make"), "--dry-run", "--silent", target, "ARGS=--data d"]
    plan = subprocess.check_output(command, cwd=Path(__file__).parents[2], text=True)
    assert shlex.split(plan.splitlines()[-1])[1:] == [target, "--pull", "--data", "d"]
