"""requirements.txt has a wheel of everything for each supported machine."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from scripts.check_platform import obstacle
from tests.support.process import require_program
from tests.support.server import clean_env

ROOT = Path(__file__).parents[2]
MACS = ["aarch64-apple-darwin", "x86_64-apple-darwin"]
OTHERS = ["x86_64-manylinux_2_28", "aarch64-manylinux_2_28", "x86_64-pc-windows-msvc"]


@pytest.mark.parametrize("python", ["3.11", "3.13"])
@pytest.mark.parametrize("platform", MACS + OTHERS)
def test_the_pins_resolve_to_wheels(platform, python, tmp_path):
    uv = shutil.which("uv", path=ROOT / ".tools" / "bin") or require_program("uv")
    command = [uv, "pip", "install", "--dry-run", "--only-binary", ":all:", "--target", tmp_path]
    command += ["--python", sys.executable, "--python-version", python]
    command += ["--python-platform", platform, "--requirements", ROOT / "requirements.txt"]
    env = clean_env(MACOSX_DEPLOYMENT_TARGET="14.0")
    done = subprocess.run(command, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_a_machine_without_wheels_is_told_why():
    assert "macOS 14" in obstacle("13.6.1", "arm64", (3, 12))
    assert "onnxruntime" in obstacle("15.1", "x86_64", (3, 14))
    assert not obstacle("14.0", "x86_64", (3, 13))
    assert not obstacle("14.0", "arm64", (3, 14))
    assert not obstacle("", "x86_64", (3, 14))
