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
    assert isinstance(model.templates, index.Index)
    full = replace(model, templates=model.recognizer.templates(sample, whole=False))
    return Matcher.of(model), Matcher.of(full)


def test_it_finds_whom_a_full_search_finds_at_nearly_the_same_score(pair):
    for person in range(0, 3000, 30):
        probe = features(person, 1, seed=1)[0]
        ours, full = (Judge(matcher).identify(probe, 100).candidates for matcher in pair)
        assert len(ours) == 100 and ours[0].person_id == full[0].person_id == f"p{person}"
        assert ours[0].score == pytest.approx(full[0].score, abs=0.02)
        ours, full = (Judge(matcher).verify(probe, "p7").candidates[0].score for matcher in pair)
        assert ours == pytest.approx(full, abs=0.02)


def test_parts_are_held_to_within_a_step_and_never_beyond_their_range():
    rows = np.random.default_rng(0).uniform(0.2, 1, (90, 300)).astype(np.float32)
    rows[:30] *= 0.5
    rows[-1] = 1
    parts = (Templates(part, np.arange(0, 30, 3), whole=False) for part in np.split(rows, 3))
    built = index.Index.build(parts, [slice(0, 300)])
    held = built.of(np.arange(30)).rows
    assert (np.abs(held - rows) <= built.step).all()
    assert held.max() <= 1


def test_changes_show_through_it(pair):
    changed = Matcher.of(pair[0].model).updated([5], generated(1, 2, first=9000))
    assert (
        Judge(changed).identify(features(9000, 1, seed=1)[0], 1).candidates[0].person_id == "p9000"
    )
    assert "p5" not in [
        one.person_id for one in Judge(changed).identify(features(5, 1)[0], 9).candidates
    ]
