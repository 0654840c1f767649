"""Starting with and without the neural models, against a hub on this machine."""

import shlex
import subprocess
from pathlib import Path

import pytest

from eigengate.vision.networks.catalog import KNOWN_MODELS
from tests.support.process import require_program
from tests.support.server import EIGENGATE, KEY, clean_env

# An empty variable counts as unset.
BY_DEFAULT = {"EIGENGATE_PULL": ""}
COST = "most ordinary photographs are not recognized"


@pytest.fixture
def stocked_hub(hub, shared):
    pulled = (one.file for one in KNOWN_MODELS.values() if one.repository)
    hub.files = {file: (shared / "models" / file).read_bytes() for file in pulled}
    return hub


def show(server, **settings):
    with server.client() as client:
        client.create_gallery("staff", **settings)
    command = [EIGENGATE, "galleries", "show", "staff", "--server", server.address]
    return subprocess.check_output(command, env=clean_env(EIGENGATE_API_KEY=KEY), text=True)


def test_a_server_that_is_told_not_to_pull_says_what_that_costs(start_server, hub):
    server = start_server("--no-pull", env=hub.env | BY_DEFAULT)
    assert not hub.asked
    assert COST in server.stdout.read_text()
    assert "eigengate models pull" in server.stdout.read_text()


def test_a_server_starts_when_the_pull_fails(start_server, hub, tmp_path):
    server = start_server("--pull", "--models", tmp_path / "new", env=hub.env)
    assert f"put them in {tmp_path / 'new'}" in server.output()
    assert COST in show(server)


def test_a_server_starts_behind_a_proxy_that_it_cannot_use(start_server, hub):
    proxy = {"ALL_PROXY": f"socks5://127.0.0.1:{hub.server_port}"}
    assert COST in show(start_server(env=hub.env | proxy | BY_DEFAULT))


def test_a_mistyped_folder_is_not_created_by_default(start_server, hub, tmp_path):
    with pytest.raises(RuntimeError, match="is not a folder"):
        start_server("--models", tmp_path / "typo", env=hub.env | BY_DEFAULT)
    assert not hub.asked and not (tmp_path / "typo").exists()


def test_a_server_pulls_by_default_and_reads_what_it_pulled(start_server, stocked_hub):
    server = start_server(env=stocked_hub.env | BY_DEFAULT)
    assert {KNOWN_MODELS["yunet"].file, KNOWN_MODELS["sface"].file} <= {
        file.name for file in (server.data / "models").iterdir()
    }
    shown = show(server)
    assert "/neural-" in shown
    assert COST not in shown + server.output()


def test_the_demo_uses_what_it_pulled(stocked_hub, tmp_path):
    command, env = [EIGENGATE, "demo", "--pull"], clean_env(**stocked_hub.env)
    shown = subprocess.check_output(command, cwd=tmp_path, env=env, text=True)
    assert ["neural", "metric"] in [line.split()[:2] for line in shown.splitlines()]
    assert "no neural models" not in shown


@pytest.mark.parametrize(("target", "words"), [("demo", ["--pull"]), ("serve", [])])
def test_make_pulls_with_the_options_that_it_runs_with(target, words):
    command = [require_program("make"), "--dry-run", "--silent", target, "ARGS=--data d"]
    plan = subprocess.check_output(command, cwd=Path(__file__).parents[2], text=True)
    assert shlex.split(plan.splitlines()[-1])[1:] == [target, *words, "--data", "d"]
