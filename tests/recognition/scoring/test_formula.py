import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from eigengate.recognition.scoring import formula

evidence, quality = st.floats(-5, 15), st.tuples(st.floats(0, 1), st.floats(0, 1))


def score(embedding, texture, probe, template):
    return formula.score(*(np.array([x]) for x in ([embedding], [texture], probe, template))).item()


@given(evidence, evidence, quality)
def test_one_clear_face_is_enough_to_escape_the_penalty(embedding, texture, other):
    assert score(embedding, texture, (1, 1), other) == embedding
    assert score(embedding, texture, other, (1, 1)) >= embedding


@given(evidence, evidence, quality)
def test_two_equally_poor_faces_gain_nothing_from_texture(embedding, texture, both):
    assert score(embedding, texture, both, both) == score(embedding, 0, both, both) <= embedding


def test_a_quality_that_was_rounded_above_one_counts_as_one():
    assert score(5, 0, (1.001, 1.001), (1.002, 1.002)) == pytest.approx(5)
