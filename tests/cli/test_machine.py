"""CPU quotas, and the variables that Kubernetes sets."""

import os
import subprocess

import pytest

from eigengate.cli import machine
from tests.support.server import EIGENGATE, clean_env

V1 = {"cpu.cfs_quota_us": "300000\n", "cpu.cfs_period_us": "100000\n"}


@pytest.mark.parametrize(
    ("membership", "root", "files", "expected"),
    [
        ("0::/", "/", {"cpu.max": "150000 100000\n"}, 2),
        ("0::/", "/", {"cpu.max": "10000 100000\n"}, 1),
        ("0::/", "/", {"cpu.max": "max 100000\n"}, 64),
        ("0::/", "/", {"cpu.max": "9900000 100000\n"}, 64),
        ("0::/a/b", "/", {"a/cpu.max": "400000 100000", "a/b/cpu.max": "max 100000"}, 4),
        ("3:cpuset:/x\n2:cpu,cpuacct:/docker/1", "/docker/1", V1, 3),
        ("2:cpu:/a", "/", {f"a/{name}": text for name, text in V1.items()}, 3),
        ("2:cpu:/", "/", {**V1, "cpu.cfs_quota_us": "-1\n"}, 64),
        ("nonsense", "/", {}, 64),
    ],
)
def test_a_quota_limits_the_cores(tmp_path, monkeypatch, membership, root, files, expected):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    kind = "cgroup2" if membership.startswith("0::") else "cgroup"
    (tmp_path / "cgroup").write_text(membership + "\n")
    (tmp_path / "mountinfo").write_text(f"37 36 0:33 {root} {tmp_path} rw - {kind} cgroup rw\n")
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert machine.cores(tmp_path) == expected
    assert machine.cores(tmp_path / "absent") == 64


def test_service_links_are_no_settings(tmp_path):
    names = ("PORT", "HTTP_PORT", "REDIS_PORT", "PORT_50051_TCP")
    links = {f"EIGENGATE_{name}": "tcp://127.0.0.1:1" for name in names}
    env = clean_env(**links, EIGENGATE_SERVICE_HOST="127.0.0.1")

    def complaint(*words):
        done = subprocess.run([EIGENGATE, *words], env=env, cwd=tmp_path, capture_output=True)
        return done.stderr.decode()

    # Each has read its options, and stops before it would use the default port.
    assert "is not a folder" in complaint("serve", "--models", "absent")
    assert "cannot read" in complaint("galleries")
