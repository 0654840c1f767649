"""The population model and the gallery's factorization, on generated embeddings."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks.in_process import matcher, pair_scores
from eigengate.recognition import archive
from eigengate.recognition.linear import unit
from eigengate.recognition.neural import population
from eigengate.recognition.search.matcher import Matcher
from eigengate.recognition.settings import Method
from eigengate.recognition.verdicts import Judge
from eigengate.vision.extractor import Extractor, Features
from eigengate.vision.networks import population_files
from eigengate.vision.networks.manifest import Manifest

SIZE = 96
CENTRES = unit(np.random.default_rng(0).normal(size=(5, SIZE)))
# The share of an embedding that everyone in a crowd has. The last crowd is like small children.
CROWDING = np.array([0.2, 0.3, 0.5, 1.2])
CAMERA = CENTRES[-1]


def faces(people, crowd, shot=0, camera=0.0, clarity=1.0):
    own = [np.random.default_rng([1, crowd, person]).normal(size=SIZE) for person in people]
    noise = np.random.default_rng([2, crowd, shot]).normal(0, 0.45, (len(own), SIZE))
    x = unit(unit(own + noise) + CROWDING[crowd] * CENTRES[crowd] + camera * CAMERA)
    return np.column_stack([x, np.full((len(x), 2), (clarity, 2))]).astype(np.float32)


@pytest.fixture(scope="module")
def extractor(tmp_path_factory):
    features = np.vstack([faces(range(1000, 2500), crowd) for crowd in range(4)])
    everyone = np.arange(len(features))
    fitted = population.fit(population.Portraits(features, everyone, everyone >= 0, features[::50]))
    with (path := tmp_path_factory.mktemp("population") / "own.npz").open("wb") as file:
        population_files.write(file, fitted, "own")
    return Extractor("neural", Features.NEURAL, SIZE + 2, population_files.read(path)[0])


def judge(extractor, features, **settings):
    return Judge(matcher({f"p{at}": [x] for at, x in enumerate(features)}, extractor, **settings))


@pytest.mark.parametrize("crowd", range(4))
def test_one_threshold_holds_in_every_crowd(extractor, crowd):
    scores = pair_scores(extractor, faces(range(300), crowd), faces(range(300), crowd, shot=1))
    is_same, threshold = np.eye(300, dtype=bool), Judge(matcher({}, extractor)).pair_threshold
    assert np.mean(scores[~is_same] >= threshold) <= 0.003
    assert np.mean(scores[is_same] >= threshold) >= 0.98


def test_only_two_poor_faces_lose_anything(extractor):
    clear, poor = (faces([0, 1], 0, clarity=x) for x in (1, 0.45))
    plain = pair_scores(extractor, clear, clear)
    assert pair_scores(extractor, poor, clear) == pytest.approx(plain, abs=0.01)
    assert pair_scores(extractor, clear, poor) == pytest.approx(plain, abs=0.01)
    assert pair_scores(extractor, poor, poor) == pytest.approx(plain - 3, abs=0.01)


def test_a_stored_coding_depends_on_nobody_else(extractor):
    ada = faces([0], 0)
    alone, among = (
        matcher({"ada": ada} | dict(enumerate(others[:, None])), extractor).model.index.records[
            "exact"
        ][0]
        for others in (ada[:0], faces(range(1, 200), 3, camera=1))
    )
    assert alone == pytest.approx(among, abs=1e-5)


@pytest.mark.parametrize("method", Method)
def test_the_gallery_discounts_a_camera_that_the_population_never_saw(extractor, method):
    enrolled, probes = (
        faces(range(count), 0, shot, camera=0.6) for shot, count in ((0, 60), (1, 660))
    )
    gallery = judge(extractor, enrolled, method=method)
    named = [gallery.identify(probe, 1).key for probe in probes]
    assert np.mean(np.equal(named[:60], range(60))) >= 0.9
    assert sum(key is not None for key in named[60:]) <= 4
    unaided = pair_scores(extractor, probes[60:], enrolled).max(axis=1) >= gallery.threshold
    assert unaided.mean() > 0.2


def test_its_axes_discount_a_second_camera(extractor):
    at_two = [faces(range(first, first + 100), 0, camera=x) for first, x in ((0, 0.7), (100, -0.7))]
    model = matcher(dict(enumerate(np.vstack(at_two)[:, None])), extractor).model
    strangers, recognizer = faces(range(200, 400), 0, 1, camera=0.7), model.recognizer
    with_axes, without = (
        one.scores(one.probes(strangers), model.index.of(np.arange(100))).mean()
        for one in (recognizer, replace(recognizer, damping=0 * recognizer.damping))
    )
    assert with_axes < without / 3


@pytest.mark.parametrize("people", [0, 1, 2, 3, 30])
def test_a_model_survives_its_archive_and_knows_its_population(extractor, people):
    model = matcher(dict(enumerate(faces(range(1, 40), 0)[:people, None])), extractor).model
    copy, probe = archive.loads(archive.dumps(model)), faces([1], 0, shot=1)[0]
    assert Judge(Matcher.of(copy)).identify(probe, 3) == Judge(Matcher.of(model)).identify(probe, 3)
    recognizer = copy.recognizer
    again = replace(extractor, population=replace(extractor.population, spread=2))
    assert recognizer.is_current(extractor) and not recognizer.is_current(again)


@pytest.mark.parametrize("method", Method)
@pytest.mark.parametrize("people", [2, 6])
def test_a_gallery_of_one_face_under_many_ids_is_fitted(extractor, method, people):
    twins = judge(extractor, faces([0], 0).repeat(people, axis=0), method=method)
    assert twins.identify(faces([0], 0, shot=1)[0], 1).verdict == "unknown"


@pytest.mark.parametrize(
    ("enrolled", "new", "outsiders"),
    [
        ("", "a", ""),
        ("", "aa", ""),
        ("", "ab", "ab"),
        ("", "baa", "b"),
        ("", "abab", "abab"),
        ("", "bbaaa", "bb"),
        ("", "abca", "abca"),
        ("a", "b", "b"),
        ("a", "bbba", "bbb"),
    ],
)
def test_a_face_needs_evidence_to_join_a_person(extractor, enrolled, new, outsiders):
    rows = np.vstack([faces([ord(who)], 3, shot) for shot, who in enumerate(enrolled + new)])
    found = Judge(matcher({}, extractor)).outsiders(*np.split(rows, [len(enrolled)]))
    assert "".join(new[row] for row in found) == outsiders


def test_a_manifests_cosines_serve_until_a_population_is_fitted():
    strangers = faces(range(400), 3)
    cosines = (strangers[:, :-2] @ strangers[:, :-2].T)[pairs := np.triu_indices(400, 1)]
    median, rare = np.quantile(cosines, [0.5, 0.9999]).tolist()
    recipe = 16, SIZE, ((0, 0), (1, 1), None, None, None)
    for manifest, passes in (
        (Manifest(*recipe, median_cosine=median, rare_cosine=rare), True),
        (Manifest(*recipe), False),
    ):
        own = Extractor("own", Features.NEURAL, SIZE + 2, manifest.population)
        passed = (
            pair_scores(own, strangers, faces(range(400), 3, 1))
            >= Judge(matcher({}, own)).pair_threshold
        )
        assert passed[pairs].mean() <= 0.003 and (passed.diagonal().mean() > 0.95) == passes
