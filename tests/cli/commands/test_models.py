"""`eigengate models`, against a hub on this machine."""

import dataclasses
import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from typer.testing import CliRunner

from eigengate.cli.app import app
from eigengate.cli.commands import models
from eigengate.vision.networks import catalog

WEIGHTS = bytes(range(256)) * 1000


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        if self.path == "/maker/good/resolve/main/good.onnx":
            self.send_response(302)
            self.send_header("Location", "/blob")
            self.end_headers()
        elif self.path == "/blob":
            self.send_response(200)
            if self.server.length:
                self.send_header("Content-Length", str(self.server.length))
            self.end_headers()
            self.wfile.write(self.server.body)
        else:
            self.send_error(403)

    def log_message(self, *args):
        pass


def record(name, repository):
    digest = hashlib.sha256(WEIGHTS).hexdigest()
    real = next(iter(catalog.KNOWN_MODELS))
    return dataclasses.replace(real, file=f"{name}.onnx", repository=repository, sha256=digest)


@pytest.fixture(autouse=True)
def hub(monkeypatch, tmp_path):
    with HTTPServer(("127.0.0.1", 0), Hub) as server:
        server.asked, server.body, server.length = [], WEIGHTS, len(WEIGHTS)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}/")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv("EIGENGATE_MODELS", raising=False)
        monkeypatch.delenv("EIGENGATE_DATA", raising=False)
        table = (record("good", "maker/good"), record("own", None))
        monkeypatch.setattr(catalog, "KNOWN_MODELS", table)
        monkeypatch.chdir(tmp_path)
        yield server
        server.shutdown()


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


@pytest.mark.parametrize(
    ("body", "length", "cause"),
    [
        (b"<html>", 6, "SHA-256"),
        (b"half", 8, "broke off"),
        (bytes(2000), None, "limit"),
        (b"x", 1 << 40, "limit"),
    ],
    ids=["other bytes", "cut short", "too long", "announced too long"],
)
def test_a_bad_download_changes_nothing(hub, monkeypatch, tmp_path, body, length, cause):
    monkeypatch.setattr(models, "MAX_BYTES", 1000)
    hub.body, hub.length = body, length
    (tmp_path / "good.onnx").write_bytes(b"old")
    result = run("pull", "--models", ".")
    assert result.exit_code == 1
    assert cause in result.stderr
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]


def test_one_refusal_does_not_stop_the_others(monkeypatch, tmp_path):
    monkeypatch.setattr(
        catalog, "KNOWN_MODELS", (record("shut", "maker/shut"), *catalog.KNOWN_MODELS)
    )
    result = run("pull", "--models", ".")
    assert result.exit_code == 1
    assert "maker/shut: HTTP Error 403" in result.stderr
    assert [file.name for file in tmp_path.iterdir()] == ["good.onnx"]


def test_bad_settings_are_named(tmp_path):
    (tmp_path / "taken").touch()
    assert "'taken'" in run("pull", "--models", "taken").stderr
    assert "HF_ENDPOINT" in run("pull", HF_ENDPOINT="mirror").stderr
