import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from eigengate.cli.evaluate.figures import Confusion, Outcomes, det_curve, figures


def outcomes(rows, threshold=5):
    """Rows of person, top and score. A stranger's name starts with x."""
    person, top, score = map(np.array, zip(*rows, strict=True))
    return Outcomes(person, ~np.char.startswith(person, "x"), top, score, score >= threshold)


def strangers(scores):
    return [(f"x{i}", "a", float(score)) for i, score in enumerate(scores)]


def test_a_worked_example():
    known = [("a", "a", 9.5), ("a", "a", 8), ("b", "b", 8.5), ("b", "a", 20), ("c", "", -np.inf)]
    found = figures(outcomes(known + strangers(range(10)), threshold=9), (0.1, 0.01))
    assert (found.rank_1.count, found.rank_1.total) == (3, 5)
    assert [(m.threshold, m.missed.count, m.enough_strangers) for m in found.miss_rates] == [
        (8, 3, True),
        (9, 4, False),
    ]
    assert found.known_matched.count == found.misnamed.count == found.strangers_admitted.count == 1
    assert found.confusions == [Confusion("b", "a", False, 1, 1), Confusion("x9", "a", True, 1, 1)]


@given(*[st.lists(st.integers(0, 9), min_size=1, max_size=20)] * 2)
def test_miss_rates_are_the_best_that_any_threshold_allows(own, others):
    data = outcomes([(f"p{i}", f"p{i}", s) for i, s in enumerate(own)] + strangers(others))
    _, curve = det_curve(data)
    for one in figures(data, (0.5, 0.25, 0.01)).miss_rates:
        allowed = int(one.false_accept_rate * len(others))
        fitting = [t for t in range(-1, 10) if sum(s > t for s in others) <= allowed]
        assert one.missed.count == min(sum(s <= t for s in own) for t in fitting)
        assert one.missed.low <= one.missed.rate == curve[allowed] <= one.missed.high


def test_more_pictures_of_the_same_people_do_not_narrow_an_interval():
    rows = [(f"p{i}", f"p{i}" if i % 2 else "other", 1.0) for i in range(20)]
    few, many = (figures(outcomes(rows * times)).rank_1 for times in (1, 30))
    assert (many.low, many.high) == (few.low, few.high)
    assert many.high - many.low > 0.35


def test_no_error_seen_is_not_certainty():
    found = figures(outcomes([(f"p{i}", f"p{i}", 9.0) for i in range(10)] * 5))
    assert found.misnamed.high == pytest.approx(0.3085, abs=1e-4)
    assert (found.miss_rates, found.strangers_admitted) == ([], None)


def test_strangers_alone_are_refused():
    with pytest.raises(ValueError, match="enrolled person"):
        figures(outcomes(strangers([1])))
