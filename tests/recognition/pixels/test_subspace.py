from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from eigengate.factor.nmf import nmf
from eigengate.factor.svd import truncated_svd
from eigengate.recognition.pixels.subspace import FaceSpace, Parts
from eigengate.recognition.sample import Sample


@pytest.fixture(scope="module")
def faces(orl):
    """(people, 10, d)"""
    complete = [files for files in orl.values() if len(files) == 10][:12]
    pictures = [[np.asarray(Image.open(file)).ravel() for file in files] for files in complete]
    return np.array(pictures, np.float32)


@pytest.fixture(scope="module")
def space(faces):
    X = np.vstack(faces[:, :5])
    return Parts(X.mean(axis=0), truncated_svd(nmf(X.T, 25).W.T).Vt, 0)


def enrolled(space, faces, whole):
    people = np.arange(len(faces))
    features = np.vstack(faces[:, :5]).astype(np.float16)
    return space.templates(Sample(people, 5 * people, features), whole=whole)


@pytest.mark.parametrize("whole", [False, True])
def test_covered_faces_score_higher_with_reweighting(space, faces, whole):
    covered = faces[:, 0].copy()
    covered[:, 3000:5500] = np.random.default_rng(0).choice([0, 255], 2500)
    templates = enrolled(space, faces, whole)
    robust = space.scores(space.probes(covered), templates)
    plain = space.scores(FaceSpace.probes(space, covered), templates)
    assert robust.argmax(axis=1).tolist() == list(range(len(faces)))
    assert robust.diagonal().mean() > plain.diagonal().mean() + 0.5


@pytest.mark.parametrize("whole", [False, True])
def test_covered_entries_do_not_count(space, faces, whole):
    cover, templates = np.arange(faces.shape[2]) > 7000, enrolled(space, faces, whole)

    def scores(value):
        plain = FaceSpace.probes(space, np.where(cover, value, faces[0, 7:8]))
        return space.scores(replace(plain, covers={0: cover}), templates)

    np.testing.assert_allclose(scores(0), scores(255), atol=1e-5)


def test_uncovered_faces_score_as_without_reweighting(space, faces):
    clean, templates = np.vstack(faces[:, 5:]), enrolled(space, faces, False)
    robust = space.scores(space.probes(clean), templates)
    plain = space.scores(FaceSpace.probes(space, clean), templates)
    assert (robust == plain).all(axis=1).mean() >= 0.95
