"""Installs outside the checkout, from a built wheel and from a git URL."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.process import require_program
from tests.support.server import clean_env
from tests.support.video import scene, write_video

ROOT = Path(__file__).resolve().parents[2]
TOUR = Path(__file__).with_name("sdk_tour.py")


def run(*command, cwd, check=True, **variables):
    done = subprocess.run(
        command, cwd=cwd, env=clean_env(**variables), capture_output=True, text=True
    )
    assert not check or done.returncode == 0, done.stdout + done.stderr
    return done


@pytest.fixture
def uv():
    return shutil.which("uv", path=ROOT / ".tools" / "bin") or require_program("uv")


@pytest.fixture
def wheel(uv, tmp_path):
    run(uv, "build", "--wheel", "--out-dir", tmp_path / "dist", ROOT, cwd=tmp_path)
    (built,) = (tmp_path / "dist").glob("*.whl")
    return built.as_uri()


@pytest.fixture
def git_url(tmp_path):
    """A new repository of the working tree, so that uncommitted changes are tested too."""
    repository = tmp_path / "repository"
    git = [require_program("git"), "--git-dir", repository / ".git", "--work-tree", ROOT]
    run(git[0], "init", repository, cwd=tmp_path)
    run(*git, "add", "--all", cwd=ROOT)
    author = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    run(*git, *author, "commit", "--no-gpg-sign", "--message", "Snapshot", cwd=ROOT)
    return f"git+{repository.as_uri()}"


def install(uv, folder, requirement):
    """Makes an environment with one requirement; returns its folder of programs."""
    run(uv, "venv", "--python", sys.executable, folder, cwd=folder.parent)
    pins = ["--constraints", ROOT / "requirements.txt"]
    run(uv, "pip", "install", "--python", folder, *pins, requirement, cwd=folder.parent)
    return folder / "bin"


@pytest.mark.parametrize("source", ["wheel", "git_url"])
def test_an_installed_server_answers_an_sdk_only_install(
    request, source, uv, tmp_path, start_server, orl
):
    url = request.getfixturevalue(source)
    sdk = install(uv, tmp_path / "sdk", f"eigengate @ {url}")
    full = install(uv, tmp_path / "full", f"eigengate[server] @ {url}")

    numpy = run(sdk / "python", "-c", "import numpy", cwd=tmp_path, check=False)
    assert "ModuleNotFoundError" in numpy.stderr
    advice = run(sdk / "eigengate", "serve", "--port", "0", cwd=tmp_path, check=False)
    assert advice.returncode != 0
    assert "[server]" in advice.stderr

    server = start_server(program=full / "eigengate")
    people = [orl[name][0].parent for name in ("s5", "s6")]
    run(
        sdk / "python",
        "-I",
        TOUR,
        server.address,
        *people,
        cwd=tmp_path,
        EIGENGATE_API_KEY=server.key,
    )

    advice = run(full / "eigengate", "demo", cwd=tmp_path, check=False)
    assert advice.returncode != 0
    assert "pip install nimfa" in advice.stderr


def test_the_reader_extra_is_enough_at_a_door(uv, wheel, tmp_path, server, client, gallery_name):
    door = install(uv, tmp_path / "door", f"eigengate[reader] @ {wheel}")
    assert run(door / "python", "-c", "import numpy", cwd=tmp_path, check=False).returncode
    assert "reader" in run(door / "eigengate", "--help", cwd=tmp_path).stdout

    client.create_gallery(gallery_name)
    client.create_door(gallery_name, gallery_name)
    video = write_video(tmp_path / "wall.mp4", [scene()] * 3)
    variables = {"EIGENGATE_SERVER": server.address, "EIGENGATE_API_KEY": server.key}
    for command in ("watch", "reader"):
        run(door / "eigengate", command, gallery_name, "--camera", video, cwd=tmp_path, **variables)
