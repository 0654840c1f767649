from dataclasses import replace

import numpy as np
import pytest

from eigengate.recognition import archive
from eigengate.recognition.fitting import fit
from eigengate.recognition.scoring.recognizer import Templates
from eigengate.recognition.search import index
from eigengate.recognition.search.matcher import Matcher
from eigengate.recognition.settings import GallerySettings, Method
from eigengate.recognition.verdicts import Judge
from tests.support.samples import PIXELS, features, generated


@pytest.fixture(scope="module", params=[Method.METRIC, Method.SVD])
def pair(request):
    """The same gallery, searched through an index and in full."""
    sample = generated(3000, 2)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(index, "WORTHWHILE", 0)
        model = archive.loads(
            archive.dumps(fit(sample, GallerySettings(method=request.param), PIXELS, 1))
        )
    assert model.index.sketch
    exact = index.records(sample.keys, model.recognizer.templates(sample, whole=False), None)
    full = replace(model, index=index.Index.over(exact, None))
    return Matcher.of(model), Matcher.of(full)


def test_it_finds_whom_a_full_search_finds_at_nearly_the_same_score(pair):
    for person in range(0, 3000, 30):
        probe = features(person, 1, seed=1)[0]
        ours, full = (Judge(matcher).identify(probe, 100).candidates for matcher in pair)
        assert len(ours) == 100 and ours[0].key == full[0].key == person
        assert ours[0].score == pytest.approx(full[0].score, abs=0.02)
        ours, full = (Judge(matcher).verify(probe, 7).candidates[0].score for matcher in pair)
        assert ours == pytest.approx(full, abs=0.02)


def test_a_record_depends_on_no_other_and_keeps_its_last_numbers_exact():
    rows = np.random.default_rng(0).uniform(-1, 1, (90, 301)).astype(np.float32)
    sketch, templates = (
        index.Sketch.around(rows[0, :300] / 9),
        Templates(rows, np.arange(0, 90, 3), False),
    )
    held = index.Index.over(index.records(np.arange(30), templates, sketch), sketch)
    alone = index.records(np.array([7]), templates.of(np.array([7])), sketch)
    assert alone.tobytes() == held.records[21:24].tobytes()
    again = held.of(np.arange(30)).rows
    assert np.abs(again - rows).max() < 1 / 200 and (again[:, -1] == rows[:, -1]).all()


def test_changes_show_through_it_and_the_masked_are_wiped(pair):
    model = archive.loads(archive.dumps(pair[0].model))
    changed = Matcher.of(model).updated([5], generated(1, 2, first=9000))
    for _ in range(2):
        found = [Judge(changed).identify(features(x, 1, seed=1)[0], 9) for x in (9000, 5)]
        assert found[0].candidates[0].key == 9000
        assert 5 not in [one.key for one in found[1].candidates]
        changed.wipe()
    assert not model.index.records[model.index.records["key"] == 5]["levels"].any()


def test_a_wiped_sketch_is_no_longer_found():
    rows = np.random.default_rng(0).standard_normal((50_000, 128), np.float32)
    sketch, keys = index.Sketch.around(0 * rows[0]), np.arange(len(rows))
    held = index.Index.over(index.records(keys, Templates(rows, keys, False), sketch), sketch)
    wiped = np.array([0, 31, 32, 2500, 49_999])

    def found(people):
        return sum(one in held.nearest(rows[one, None], 1)[0] for one in people)

    assert found(wiped) == 5
    held.wipe(wiped)
    assert found(wiped) <= 2 and found([1, 30, 33, 49_998]) == 4
