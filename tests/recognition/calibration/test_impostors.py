from dataclasses import replace

import numpy as np
import pytest

from eigengate.recognition.calibration.impostors import ImpostorScores, calibrate

PRIOR = ImpostorScores(0, 1, 60)


def scores(centre, spread, *shape):
    return centre + spread * np.random.default_rng(len(shape)).standard_t(60, shape)


@pytest.mark.parametrize("people", [1, 50])
def test_a_threshold_admits_its_rate_of_new_impostors(people):
    calibration = calibrate(scores(0.7, 1.3, 50_000), np.zeros(0), 400, PRIOR)
    admitted = scores(0.7, 1.3, 40_000, people).max(axis=1) >= calibration.passed_at(0.01, people)
    assert admitted.mean() == pytest.approx(0.01, rel=0.35)


def test_a_gallerys_impostors_only_raise_the_threshold():
    low, high = (calibrate(scores(x, 1, 5000), np.zeros(0), 100, PRIOR) for x in (-2, 2))
    assert low.passed_at(0.003, 100) == PRIOR.passed_at(0.003, 100) < high.passed_at(0.003, 100)


def test_few_comparisons_count_as_the_fewest():
    assert replace(PRIOR, fewest=40).passed_at(0.003, 1) == PRIOR.passed_at(0.003, 40)
