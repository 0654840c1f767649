import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from eigengate.recognition import archive
from eigengate.recognition.fitting import fit
from eigengate.recognition.search.matcher import Matcher
from eigengate.recognition.settings import GallerySettings, Method
from eigengate.recognition.verdicts import Judge, Verdict
from tests.support.samples import PIXELS, features, generated

METHODS = list(Method)


def matcher(people, method=Method.SVD, each=3):
    return Matcher.of(
        fit(generated(people, each), GallerySettings(method=method), PIXELS, revision=1)
    )


def probe(person):
    return features(person, 1, seed=1)[0]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("people", [1, 2, 5, 30])
def test_it_names_the_enrolled_and_no_stranger(method, people):
    gallery = matcher(people, method)
    assert [Judge(gallery).identify(probe(p), 1).key for p in range(people)] == list(range(people))
    admitted = [p for p in range(100, 600) if Judge(gallery).identify(probe(p), 1).key is not None]
    assert len(admitted) <= 5


@pytest.mark.parametrize("method", METHODS)
def test_a_late_person_is_recognized_and_a_deleted_one_is_not(method):
    before = matcher(20, method)
    after = before.updated([3, 50], generated(1, 2, first=50))
    assert Judge(after).identify(probe(50), 3).key == 50
    assert Judge(after).verify(probe(50), 50).verdict is Verdict.MATCH
    assert 3 not in [found.key for found in Judge(after).identify(probe(3), 100).candidates]
    assert Judge(after).verify(probe(3), 3).candidates == []
    assert Judge(before).identify(probe(3), 1).key == 3


@given(st.lists(st.tuples(st.integers(0, 11), st.booleans()), max_size=12))
def test_every_matcher_in_a_line_keeps_its_own_people(changes):
    line = [(matcher(6), set(range(6)))]
    for key, present in changes:
        newest, people = line[-1]
        successor = newest.updated([key], generated(int(present), 2, first=key))
        line.append((successor, people | {key} if present else people - {key}))
    for gallery, people in line:
        listed = [found.key for found in Judge(gallery).identify(probe(0), 100).candidates]
        assert sorted(listed) == sorted(people)
        for key in range(12):
            assert bool(Judge(gallery).verify(probe(key), key).candidates) == (key in people)


def test_the_threshold_follows_the_rate_and_the_size():
    sample = generated(20, 3)
    strict, lax = (
        Matcher.of(
            fit(sample, GallerySettings(method=Method.SVD, false_accept_rate=rate), PIXELS, 1)
        )
        for rate in (0.0001, 0.05)
    )
    assert Judge(strict).threshold > Judge(lax).threshold > Judge(lax).pair_threshold
    assert Judge(lax.updated([], generated(20, 1, first=20))).threshold > Judge(lax).threshold


@pytest.mark.parametrize("people", [1, 4])
def test_a_tiny_gallery_verifies_as_strictly_as_it_searches(people):
    gallery = matcher(people)
    assert Judge(gallery).pair_threshold == Judge(gallery).threshold


def test_what_lies_far_from_face_space_is_no_face():
    speckle = 127 + np.random.default_rng(5).normal(0, 3, 400).astype(np.float32)
    assert Judge(matcher(20)).identify(speckle, 1).verdict is Verdict.NO_FACE
    assert Judge(matcher(20)).identify(probe(99), 1).verdict is Verdict.UNKNOWN


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("people", [0, 2, 12])
def test_a_model_survives_its_archive(method, people):
    original = matcher(people, method)
    copy = Matcher.of(archive.loads(archive.dumps(original.model)))
    assert copy.model.summary == original.model.summary
    assert Judge(copy).identify(probe(1), 3) == Judge(original).identify(probe(1), 3)
