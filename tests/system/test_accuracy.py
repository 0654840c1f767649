"""ORL, pictures 1-5 enrolled and 6-10 probed, with no Train call."""

import pytest

from tests.support.faces import THESIS, accuracy, enroll_all, split
from tests.support.waiting import wait_for_refit

FLOOR = 0.87


@pytest.fixture
def whole_orl(shared):
    folder = shared / "data" / "orl"
    return {f"s{n}": [folder / f"s{n}" / f"{i}.pgm" for i in range(1, 11)] for n in range(1, 41)}


@pytest.mark.parametrize("faces", ["orl", "whole_orl"])
def test_top_candidate_is_right_before_and_after_a_crash(request, faces, method, start_server):
    enrolled, probes = split(request.getfixturevalue(faces))
    server = start_server()
    with server.client() as client:
        gallery = client.create_gallery("orl", method=method, **THESIS)
        enroll_all(gallery, enrolled)
        assert accuracy(gallery, probes) >= FLOOR
        wait_for_refit(gallery)
        fitted = accuracy(gallery, probes)
        assert fitted >= FLOOR

    server.kill()
    with server.restart().client() as client:
        assert accuracy(client.gallery("orl"), probes) == fitted


def test_a_crash_straight_after_enrolment_loses_nothing(orl, method, start_server):
    enrolled, probes = split(orl)
    server = start_server()
    with server.client() as client:
        enroll_all(client.create_gallery("orl", method=method, **THESIS), enrolled)
        server.kill()

    with server.restart().client() as client:
        gallery = client.gallery("orl")
        assert accuracy(gallery, probes) >= FLOOR
        assert wait_for_refit(gallery).model.faces == 5 * len(enrolled)
