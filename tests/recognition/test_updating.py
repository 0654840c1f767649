import io
import tracemalloc
from dataclasses import dataclass, replace

import numpy as np
import pytest

from eigengate.recognition import archive, updating
from eigengate.recognition.coding import Coding
from eigengate.recognition.fitting import fit
from eigengate.recognition.sample import Enrolled, Sample
from eigengate.recognition.search.matcher import Matcher
from eigengate.recognition.settings import GallerySettings
from eigengate.recognition.updating import Drift, may_update
from eigengate.recognition.verdicts import Judge
from tests.support.samples import PIXELS, features, generated


@pytest.fixture(scope="module")
def model():
    return fit(generated(1001, 1), GallerySettings(), PIXELS, 1)


def test_drift_is_bounded(model):
    huge = replace(model, summary=replace(model.summary, faces=10**6))
    assert may_update(model, PIXELS, Drift(1, 50, 50))
    assert not may_update(model, PIXELS, Drift(1, 1, 51))
    assert may_update(huge, PIXELS, Drift(250, 2000, 50_000))
    assert not may_update(huge, PIXELS, Drift(251, 251, 251))
    assert not may_update(huge, PIXELS, Drift(1, 2001, 2001))


def test_a_small_gallery_or_other_features_need_a_full_fit(model):
    one = Drift(1, 1, 1)
    assert not may_update(replace(model, summary=replace(model.summary, people=1000)), PIXELS, one)
    assert not may_update(model, replace(PIXELS, name="another"), one)


def test_a_matcher_that_has_part_of_an_increment_lists_nobody_twice(model):
    learned = archive.load_learned(io.BytesIO(archive.dumps(model)))
    _, increment = updating.update(learned, generated(3, 2, 1000), revision=4, people=1003, faces=9)
    ahead = Matcher.of(model).updated([1000, 1001], generated(2, 2, first=1000))
    matcher = ahead.updated(
        [1002], generated(0, 1), [archive.loads_increment(archive.dumps(increment))]
    )
    found = Judge(matcher).identify(features(1001, 1, seed=1)[0], 2000).candidates
    assert found[0].person_id == "p1001"
    assert sorted(one.key for one in found) == list(range(1002))


@dataclass(frozen=True)
class Random(Enrolled):
    @property
    def faces(self):
        return self.people

    def of(self, people, each=None):
        rows = np.random.default_rng(people[0]).random((len(people), 400), np.float32) * 255
        starts = np.arange(len(people))
        return Sample(self.keys[people], [""] * len(people), starts, rows.astype(np.float16))


def test_coding_more_people_takes_only_the_memory_of_their_index(model, monkeypatch):
    monkeypatch.setattr("eigengate.recognition.search.index.WORTHWHILE", 0)

    def peak_and_size(count):
        coding = Coding(model.recognizer, Random(np.arange(count), [], np.arange(count)))
        tracemalloc.start()
        try:
            index = coding.indexed_if_large()
            return tracemalloc.get_traced_memory()[1], index.levels.nbytes
        finally:
            tracemalloc.stop()

    peak, size = np.subtract(peak_and_size(20_000), peak_and_size(10_000))
    assert peak < 2 * size
