"""Prints, people who stand still and people who walk, before a face-only door's real reader."""

import gzip
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest

from benchmarks import depth, prints, video
from tests.system.test_stored_data import FIXTURES


@pytest.fixture(scope="module")
def data(shared):
    return shared / "data"


@pytest.fixture(scope="module")
def walk(data):
    """A person's portrait, and six whole frames of their way through the door."""
    people, file = depth.crowd(data)
    path = video.labels(file.with_suffix(".csv"))["p7"]
    wanted = [at for at, box in path.items() if box[2] >= 70][::6][:6]
    boxes = {at: path[at] for at in wanted}
    frames = []
    for at, frame in enumerate(video.frames(file)):
        if at in boxes:
            x, y, width, height = boxes[at]
            frames.append(
                video.jpeg(
                    frame[max(0, y - height) : y + 2 * height, max(0, x - width) : x + 2 * width]
                )
            )
    return people["p7"], frames


def door_of(client, name, portrait, **rules):
    gallery = client.create_gallery(name)
    assert gallery.enroll("holder", portrait, pick="largest").accepted
    gallery.update_person("holder", card="1")
    return client.create_door(name, name, everyone=True, door_failures=1, card_failures=1, **rules)


def test_a_face_only_door_asks_for_depth_and_that_locks_nothing(neural, gallery_name, walk):
    portrait, frames = walk
    door = door_of(neural, gallery_name, portrait, mode="face_only")
    for still in (frames[2], [frames[2]] * 4, [frames[0], frames[4]] * 2):
        decision = door.decide(still)
        assert (decision.reason, decision.person_id) == ("turn_head", None)
    assert door.decide(frames).allowed
    door.update(skip_depth=True)
    assert door.decide(frames[2]).allowed


def test_a_card_door_asks_for_depth_when_its_caller_does(neural, gallery_name, walk):
    portrait, frames = walk
    door = door_of(neural, gallery_name, portrait)
    assert door.decide(frames[2], "1", depth=True).reason == "turn_head"
    assert door.decide(frames[2], "1").allowed
    assert door.decide(frames, "1", depth=True, depth_only=[0, 1, 5]).allowed


def test_a_stranger_cannot_lend_their_depth(neural, gallery_name, walk, data):
    holder = data / "liveness/live.jpg"
    door = door_of(neural, gallery_name, holder, mode="face_only")
    decision = door.decide([holder, *walk[1]], depth_only=range(1, 1 + len(walk[1])))
    assert decision.reason == "turn_head"


@pytest.mark.timeout(1200)
def test_no_print_is_admitted_and_the_network_alone_admits_some(neural_server, data, tmp_path):
    def admitted(trick):
        case = depth.printed(data, tmp_path, trick, 1, seed=1)
        return [len(depth.admitted(found)) for found in depth.both(neural_server, *case)]

    without, with_depth = np.sum([admitted(trick) for trick in prints.TRICKS], axis=0)
    assert without > 0 and with_depth == 0


def test_people_who_stand_still_are_prompted(neural_server, data):
    with ThreadPoolExecutor(2) as pool:
        for found in pool.map(lambda x: depth.decisions(neural_server, *x), depth.standing(data)):
            assert {one["reason"] for one in found} == {"turn_head"}


def test_someone_who_turns_their_head_when_prompted_gets_in(neural_server, neural, data, tmp_path):
    def gets_in(standing):
        case = depth.turning(neural, tmp_path, *standing)
        reasons = [one["reason"] for one in depth.decisions(neural_server, *case)]
        assert set(reasons[:-1]) == {"turn_head"}
        return reasons[-1] == "allowed"

    # A drawn head only just passes, so the moments at which the reader asks can miss one.
    assert any(map(gets_in, depth.standing(data)))


@pytest.mark.parametrize("has_checked", [False, True])
def test_an_old_door_needs_the_model_only_if_it_has_checked(start_server, tmp_path, has_checked):
    release, file = FIXTURES / "0.2.0", tmp_path / "eigengate.db"
    file.write_bytes(gzip.decompress((release / "eigengate.db.gz").read_bytes()))
    with closing(sqlite3.connect(file)) as database, database:
        database.execute("UPDATE doors SET rules = json_set(rules, '$.liveness', 'auto')")
        if has_checked:
            database.execute("UPDATE events SET liveness = 'passed' WHERE kind = 'decision'")
    door = start_server("--no-worker", data=tmp_path).client().door("front")
    assert door.update(card_failures=3).checks_liveness == has_checked
    reason = door.decide(release / "probe-0.png", "007").reason
    assert reason == ("not_live" if has_checked else "allowed")
