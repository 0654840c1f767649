from dataclasses import replace

import numpy as np
import pytest

from eigengate.recognition import updating
from eigengate.recognition.fitting import learn
from eigengate.recognition.settings import GallerySettings
from tests.support.samples import PIXELS, generated


@pytest.fixture(scope="module")
def model():
    return learn(generated(3000, 1), GallerySettings(), PIXELS, 1)


def keeps(model, erased=(), revision=2, faces=3000):
    size = {"revision": revision, "people": faces, "faces": faces}
    return updating.keeps_codings(model, np.array(erased, np.int64), **size)


def test_drift_is_bounded(model):
    assert keeps(model, revision=151) and keeps(model, faces=3150)
    assert not keeps(model, revision=152) and not keeps(model, faces=3151)


def test_a_basis_outlasts_only_those_whom_it_never_saw(model):
    unseen = np.setdiff1d(np.arange(3000), model.learned_from)[:3]
    assert keeps(model, unseen) and not keeps(model, [*unseen, model.learned_from[7]])
    assert not keeps(replace(model, summary=replace(model.summary, warm_started=True)), unseen)


@pytest.mark.parametrize("stride", [1, 2, 350])
@pytest.mark.parametrize("people", [5000, 1_000_000])
def test_a_sample_has_its_size_however_keys_interleave(stride, people):
    keys = 10**10 + stride * np.arange(people)
    assert updating.is_sampled(keys, people).sum() == pytest.approx(2000, rel=0.1)
