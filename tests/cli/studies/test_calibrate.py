"""`eigengate models calibrate`, on an embedder of the user's own."""

import dataclasses
import json
import subprocess

import pytest

from eigengate.vision.networks.catalog import DLIB, YUNET
from eigengate.vision.networks.weights import survey
from tests.support.server import EIGENGATE, clean_env


@pytest.fixture
def own(tmp_path, shared):
    folder = tmp_path / "models"
    folder.mkdir()
    (folder / YUNET.file).symlink_to(shared / "models" / YUNET.file)
    (folder / "own.onnx").symlink_to(shared / "models" / DLIB.file)
    guess = {"median_cosine": 0, "rare_cosine": 0.999, "nuisance": []}
    (folder / "own.json").write_text(json.dumps(dataclasses.asdict(DLIB.recipe) | guess))
    return folder


def calibrate(faces, models):
    command = [EIGENGATE, "models", "calibrate", faces, "--models", models]
    return subprocess.run(command, env=clean_env(), capture_output=True, text=True)


def test_it_updates_the_manifest_and_keeps_the_extractor(own, shared, tmp_path):
    (faces := tmp_path / "faces").mkdir()
    for person in (
        sorted((shared / "data/lfw").glob("B*"))[:100]
        + sorted((shared / "data/lfw").glob("C*"))[:50]
    ):
        (faces / person.name).symlink_to(person)
    (before,) = survey(own).embedders
    assert calibrate(faces, own).returncode == 0
    (after,) = survey(own).embedders
    assert after.fingerprint == before.fingerprint and len(after.recipe.nuisance) == 16
    assert after.recipe.rare_cosine == pytest.approx(DLIB.recipe.rare_cosine, abs=0.15)


def test_too_few_people_change_nothing(own, tmp_path):
    before = (own / "own.json").read_bytes()
    done = calibrate(tmp_path / "models", own)
    assert done.returncode == 2 and "at least 100" in done.stderr
    assert (own / "own.json").read_bytes() == before
