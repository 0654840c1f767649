"""`eigengate models`, against a hub on this machine."""

import dataclasses
import hashlib
import json
import socket
import subprocess

import pytest
from typer.testing import CliRunner

from eigengate.cli import hub as downloads
from eigengate.cli.app import app
from eigengate.vision.networks import catalog
from tests.support.process import free_port
from tests.support.server import EIGENGATE, clean_env

YUNET = catalog.KNOWN_MODELS["yunet"]
WEIGHTS = bytes(range(256)) * 1000


def record(name, repository):
    digest = hashlib.sha256(WEIGHTS).hexdigest()
    real = next(iter(catalog.KNOWN_MODELS.values()))
    return dataclasses.replace(real, file=f"{name}.onnx", repository=repository, sha256=digest)


@pytest.fixture(autouse=True)
def known_models(hub, monkeypatch, tmp_path):
    hub.files["good.onnx"] = WEIGHTS
    for name, value in hub.env.items():
        monkeypatch.setenv(name, value)
    monkeypatch.delenv("EIGENGATE_MODELS", raising=False)
    monkeypatch.delenv("EIGENGATE_DATA", raising=False)
    monkeypatch.setattr(
        catalog, "KNOWN_MODELS", {"good": record("good", "maker/good"), "own": record("own", None)}
    )
    monkeypatch.chdir(tmp_path)


def run(*args, **env):
    return CliRunner().invoke(app, ["models", *args], env=env)


@pytest.mark.parametrize(
    ("args", "env", "folder"),
    [
        ([], {}, "eigengate-data/models"),
        (["--data", "d"], {}, "d/models"),
        (["--data", "d"], {"EIGENGATE_MODELS": "e"}, "e"),
        (["--models", "m"], {"EIGENGATE_MODELS": "e"}, "m"),
    ],
)
def test_pull_fills_the_folder_once(hub, tmp_path, args, env, folder):
    assert run("pull", *args, **env).exit_code == 0
    assert [file.read_bytes() for file in (tmp_path / folder).iterdir()] == [WEIGHTS]
    hub.asked.clear()
    assert "already there" in run("pull", *args, **env).stdout
    assert not hub.asked


def test_a_wrong_file_is_listed_and_replaced(tmp_path):
    def states():
        return [one["state"] for one in json.loads(run("--models", ".", "--json").stdout)]

    (tmp_path / "good.onnx").write_bytes(b"old")
    assert states() == ["wrong checksum", "missing"]
    run("pull", "--models", ".")
    assert states() == ["ready", "missing"]
    assert "ready" in run("list", "--models", ".").stdout


def test_a_new_data_folder_is_private(tmp_path):
    run("pull", "--data", "d")
    assert (tmp_path / "d").stat().st_mode & 0o777 == 0o700


@pytest.mark.parametrize(
    ("body", "size", "cause"),
    [
        (b"<html>", None, "SHA-256"),
        (b"half", 8, "connection to the hub failed"),
        (bytes(2000), None, "limit"),
    ],
    ids=["other bytes", "cut short", "too long"],
)
def test_a_bad_download_changes_nothing(hub, monkeypatch, tmp_path, body, size, cause):
    monkeypatch.setattr(downloads, "MAX_BYTES", 1000)
    hub.files["good.onnx"], hub.announced_size = body, size
    (tmp_path / "good.onnx").write_bytes(b"old")
    result = run("pull", "--models", ".")
    assert result.exit_code == 1
    assert cause in result.stderr
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]


@pytest.mark.parametrize("status", [401, 403, 404, 429, 503])
def test_a_refusal_is_not_retried_and_says_what_to_do(hub, monkeypatch, tmp_path, status):
    hub.refusal = status
    table = {"shut": record("shut", "maker/shut"), **catalog.KNOWN_MODELS}
    monkeypatch.setattr(catalog, "KNOWN_MODELS", table)
    result = run("pull", "--models", ".")
    assert result.exit_code == 1
    assert sum("shut" in path for path, _ in hub.asked) == 1
    page = "https://huggingface.co/maker/shut/blob/main/shut.onnx"
    for words in (f"answered {status}", page, str(tmp_path), "HF_ENDPOINT", "weaker features"):
        assert words in result.stderr
    assert "good.onnx" not in result.stderr
    assert [file.name for file in tmp_path.iterdir()] == ["good.onnx"]


def test_a_hub_that_is_down_is_tried_for_one_model_only(monkeypatch):
    monkeypatch.setattr(catalog, "KNOWN_MODELS", {x: record(x, f"maker/{x}") for x in "ab"})
    said = run("pull", HF_ENDPOINT=f"http://127.0.0.1:{free_port()}").stderr
    assert said.count("connection to the hub failed") == 1
    assert "main/a.onnx" in said and "main/b.onnx" in said


def pull_in_a_new_process(home, **variables):
    """huggingface_hub reads its variables once, so this leaves out those of the machine."""
    env = {k: v for k, v in clean_env().items() if not k.startswith(("HF_", "XDG_"))}
    env |= {"HF_ENDPOINT": clean_env()["HF_ENDPOINT"], "HOME": str(home), **variables}
    command = [EIGENGATE, "models", "pull", "--models", "m"]
    return subprocess.run(command, env=env, capture_output=True, text=True, timeout=50)


def test_a_silent_hub_is_given_up(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        endpoint = f"http://127.0.0.1:{silent.getsockname()[1]}"
        result = pull_in_a_new_process(tmp_path, HF_ENDPOINT=endpoint)
    assert result.returncode == 1
    assert result.stderr.count("timed out") == 1


def test_a_pull_sends_no_token_or_telemetry_and_keeps_no_cache(hub, tmp_path):
    hub.files[YUNET.file] = WEIGHTS
    result = pull_in_a_new_process(tmp_path, HF_TOKEN="hf_made_up", AI_AGENT="made-up")
    assert "SHA-256" in result.stderr
    for path, headers in hub.asked:
        assert path.endswith(".onnx")
        assert "authorization" not in headers
        assert "agent/" not in headers["user-agent"]
    assert list(tmp_path.rglob("*")) == [tmp_path / "m"]


def test_bad_settings_are_named(tmp_path):
    (tmp_path / "taken").touch()
    assert "'taken'" in run("pull", "--models", "taken").stderr
    assert "HF_ENDPOINT" in run("pull", HF_ENDPOINT="mirror").stderr
