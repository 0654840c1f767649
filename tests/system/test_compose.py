"""docker-compose.yml, with its own commands and variables run as processes."""

import os
import re
import shlex
import signal
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

import pytest
import yaml

from eigengate.client import Client
from tests.support.faces import THESIS, enroll_all, nearest, split
from tests.support.process import Process, free_port
from tests.support.redis import RedisProcess
from tests.support.server import EIGENGATE, KEY, clean_env
from tests.support.waiting import wait_for_refit, wait_until

ROOT = Path(__file__).parents[2]
TEXT = (ROOT / "docker-compose.yml").read_text()
SERVICES = yaml.safe_load(TEXT)["services"]
REQUIRED = re.compile(r"\$\{(\w+):\?[^}]+\}")


class Container(Process):
    """A service of the image, outside it. Ready once its health check passes."""

    def __init__(self, folder, service):
        super().__init__(folder, clean_env(**service["environment"]))
        self.service = service

    def command(self):
        return [EIGENGATE, *self.service["command"]]

    def ready(self):
        form, program, *words = self.service["healthcheck"]["test"]
        assert (form, program) == ("CMD", "python")
        check = subprocess.run([sys.executable, *words], env=self.env, capture_output=True)
        return check.returncode == 0


class ComposedRedis(RedisProcess):
    def command(self):
        _, *options = shlex.split(SERVICES["redis"]["command"])
        return [self.program, "--bind", "127.0.0.1", "--port", str(self.port), *options]


@pytest.fixture
def cache(tmp_path, request):
    process = ComposedRedis(tmp_path / "redis")
    request.addfinalizer(process.stop)
    return process.start()


def test_nothing_is_open_or_has_a_default_secret():
    assert {name for name, service in SERVICES.items() if "ports" in service} == {"server"}
    assert all(port.startswith("127.0.0.1:") for port in SERVICES["server"]["ports"])
    for service in SERVICES.values():
        for name, value in service.get("environment", {}).items():
            assert REQUIRED.fullmatch(value) or not re.search("PASSWORD|KEY", name)
    assert re.search(r"^USER [1-9]", (ROOT / "Dockerfile").read_text(), re.MULTILINE)


def test_a_failed_pull_lets_the_others_start(hub, tmp_path):
    service = SERVICES["models"]
    assert set(service["environment"]) == {"EIGENGATE_MODELS", "HF_ENDPOINT"}
    path = f"{EIGENGATE.parent}:{os.environ['PATH']}"
    env = clean_env(PATH=path, EIGENGATE_MODELS=str(tmp_path), **hub.env)
    pull = subprocess.run(service["entrypoint"], env=env, capture_output=True, text=True)
    assert pull.returncode == 0
    assert "answered 403" in pull.stderr
    for name in ("server", "worker"):
        waits_for = SERVICES[name]["depends_on"]["models"]["condition"]
        assert waits_for == "service_completed_successfully"
        assert SERVICES[name]["volumes"] == [f"{service['volumes'][0]}:ro"]


def test_the_services_work_together(postgres_url, cache, orl, tmp_path, request):
    database, port = urlsplit(postgres_url), free_port()
    swaps = {
        "postgres:5432/eigengate": f"127.0.0.1:{database.port}{database.path}",
        "redis:6379": f"127.0.0.1:{cache.port}",
        "0.0.0.0": "127.0.0.1",
        "50051": port,
        "8080": free_port(),
        "/models": tmp_path,
        "/data/heartbeat": tmp_path / "heartbeat",
    }
    secrets = {"POSTGRES_PASSWORD": database.password, "EIGENGATE_API_KEY": KEY}
    secrets["EIGENGATE_SEALING_KEY"] = "c0" * 32
    text = re.sub("|".join(map(re.escape, swaps)), lambda found: str(swaps[found[0]]), TEXT)
    services = yaml.safe_load(REQUIRED.sub(lambda found: f'"{secrets[found[1]]}"', text))
    server, worker = (
        Container(tmp_path / n, services["services"][n]) for n in ("server", "worker")
    )
    assert not server.ready() and not worker.ready()
    for container in (server, worker):
        request.addfinalizer(container.stop)
        container.start()

    known, probes = split(orl, 3)
    with Client(f"127.0.0.1:{port}", KEY) as client:
        gallery = client.create_gallery("staff", **THESIS)
        enroll_all(gallery, known)
        assert wait_for_refit(gallery).model.people == 3
        assert [nearest(gallery, files[0]) for files in probes.values()] == list(probes)
    with cache.client() as redis:
        assert redis.config_get("save", "appendonly") == {"save": "", "appendonly": "no"}
    worker.process.send_signal(signal.SIGSTOP)
    os.utime(tmp_path / "heartbeat", (0, 0))
    is_healthy = worker.ready()
    worker.process.send_signal(signal.SIGCONT)
    assert not is_healthy and wait_until(worker.ready, "the worker to recover")
    assert (server.stop(), worker.stop()) == (0, 0)
