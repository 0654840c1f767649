"""The rates that docs/accuracy.md promises, at default settings with the default models."""

import numpy as np
import pytest

from benchmarks import accuracy, guards, in_process, pairs, protocols
from eigengate.recognition.verdicts import Judge

pytestmark = pytest.mark.timeout(1200)  # Each embeds up to thousands of faces.

MOST_MISSED = {
    "lfw": 0.01,
    "badge": 0.04,
    "london": 0.02,
    "turned": 0.02,
    "orl": 0.02,
    "yaleb": 0.08,
}


@pytest.fixture(scope="module")
def data(shared):
    return shared / "data"


@pytest.mark.parametrize("name", MOST_MISSED)
def test_misses_and_strangers(neural, data, name):
    protocol = protocols.protocol(data, name)
    probes = accuracy.everyone(protocol)
    seen, _, _ = accuracy.searched(
        neural, protocols.framing(name), protocol.enrolled, probes, train=True
    )
    found = accuracy.summary(seen, protocol.enrolled)
    assert 1 - found.known_matched.rate <= MOST_MISSED[name]
    assert found.misnamed.count == 0
    assert found.strangers_admitted.count <= np.ceil(0.003 * found.strangers_admitted.total)


def test_pairs_in_every_group(neural, shared, data):
    measurements = in_process.Measurements(shared / "models")
    extractor, groups = measurements.pipeline().extractor, pairs.fairface_groups(data)
    shares = {
        name: pairs.passed(measurements, extractor, x).mean(axis=1) for name, x in groups.items()
    }
    assert len(shares) == 9 + 14
    assert {name: share for name, share in shares.items() if share.max() > 0.005} == {}
    assert pairs.true_pairs_passed(measurements, extractor, pairs.lfw_people(data))[0].min() >= 0.98

    # The server gives the scores that were counted.
    files = groups["aged 0-2"][:2]
    score = in_process.pair_scores(extractor, *measurements.usable(files)[:, None]).item()
    assert neural.compare(*files, pick="largest").score == pytest.approx(score, abs=0.01)


def test_wrong_pictures(neural, data):
    enrolled, refused = guards.wrong_pictures(neural, data, "badge")
    assert np.mean(enrolled) <= 0.02 and np.mean(refused) <= 0.03


def test_second_ids(neural, data):
    assert guards.second_ids(neural, "badge", protocols.protocol(data, "badge")) <= 9


def test_odd_strangers_do_not_pass_for_each_other(shared, data):
    measurements = in_process.Measurements(shared / "models")
    files = [own[-1] for own in protocols.protocol(data, "london").probes.values()]
    extractor, shares = measurements.pipeline().extractor, {}
    threshold = Judge(in_process.matcher({}, extractor)).pair_threshold
    for kind in protocols.ODD:
        faces = measurements.usable(files, odd=kind)
        scores = in_process.pair_scores(extractor, faces, faces)[np.triu_indices(len(faces), 1)]
        shares[kind] = np.mean(scores >= threshold)
    assert {kind: share for kind, share in shares.items() if share > 0.01} == {}


@pytest.mark.parametrize("name", ["scarf", "sunglasses", "orl"])
def test_a_gallery_of_one_refuses_crops_from_its_own_camera(shared, data, name):
    measurements, protocol = (
        in_process.Measurements(shared / "models"),
        protocols.protocol(data, name),
    )
    extractor, admitted = measurements.pipeline("cropped").extractor, []
    files = {person: own[:2] for person, own in protocol.probes.items()}
    for holder, own in files.items():
        stored = measurements.usable(own[:1], "cropped", to_store=True)
        judge = Judge(in_process.matcher({holder: stored}, extractor))
        others = [file for person, theirs in files.items() if person != holder for file in theirs]
        strangers = measurements.usable(others, "cropped")
        admitted += [judge.verify(x, 0).key is not None for x in strangers]
    assert len(admitted) > 600 and np.mean(admitted) <= 0.003
