"""`eigengate models calibrate`, on an embedder of the user's own."""

import dataclasses
import json
import subprocess

import pytest

from eigengate.vision.networks.catalog import KNOWN_MODELS
from eigengate.vision.networks.weights import survey
from tests.conftest import running
from tests.support.server import EIGENGATE, ServerProcess, clean_env

SFACE, YUNET = KNOWN_MODELS["sface"], KNOWN_MODELS["yunet"]


@pytest.fixture
def own(tmp_path, shared):
    folder = tmp_path / "models"
    folder.mkdir()
    (folder / YUNET.file).symlink_to(shared / "models" / YUNET.file)
    (folder / "own.onnx").symlink_to(shared / "models" / SFACE.file)
    (folder / "own.json").write_text(json.dumps(dataclasses.asdict(SFACE.recipe)))
    return folder


def calibrate(faces, models):
    command = [EIGENGATE, "models", "calibrate", faces, "--models", models]
    return subprocess.run(command, env=clean_env(), capture_output=True, text=True)


def test_it_fits_faces_with_and_without_identities(own, shared, london, tmp_path):
    (faces := tmp_path / "faces").mkdir()
    for path in [
        *sorted(shared.glob("data/lfw/B*"))[:60],
        *sorted(shared.glob("data/fairface/*.jpg"))[:90],
    ]:
        (faces / path.name).symlink_to(path)
    (faces / "notes.txt").write_text("no picture")
    (before,) = survey(own).embedders
    done = calibrate(faces, own)
    assert done.returncode == 0 and "skipped" in done.stdout
    (after,) = survey(own).embedders
    assert after.fingerprint == before.fingerprint and len(after.population.means) > 1

    with running(ServerProcess(tmp_path, "--models", own)) as server, server.client() as client:
        assert all(client.compare(*pair).verdict == "match" for pair in london[:5])
        assert all(client.compare(london[0][0], x).verdict == "unknown" for x, _ in london[1:6])


def test_too_few_people_change_nothing(own, tmp_path):
    done = calibrate(tmp_path / "models", own)
    assert done.returncode == 2 and "at least 100" in done.stderr
    assert not (own / "own.npz").exists()
