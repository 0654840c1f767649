"""Each method's expected rates are its own."""

import pytest

from eigengate.recognition import factorizing
from eigengate.recognition.fitting import fit
from eigengate.recognition.settings import GallerySettings, Method
from tests.support.samples import PIXELS, generated


@pytest.mark.parametrize("method", [Method.SVD, Method.NMF])
def test_held_out_fits_use_the_gallerys_method_and_rank_afresh(method, monkeypatch):
    sample, settings = generated(12, 3), GallerySettings(method=method, rank=4)
    previous, plans, factorize = fit(sample, settings, PIXELS, 1).factors, [], factorizing.of
    monkeypatch.setattr(
        factorizing, "of", lambda *given: plans.append(given[2]) or factorize(*given)
    )
    assert (
        fit(sample, settings, PIXELS, 2, previous=previous).summary.expected_miss_rate is not None
    )
    assert [(plan.settings, plan.previous) for plan in plans[1:]] == [(settings, None)] * 4
