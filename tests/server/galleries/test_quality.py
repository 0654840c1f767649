"""The default models on real faces: quality, refusals and second ids."""

import numpy as np
import pytest
from PIL import Image

from tests.support.london import ODD


def test_every_reply_gives_a_faces_quality(neural, london, gallery_name):
    gallery, (neutral, smiling) = neural.create_gallery(gallery_name), london[0]
    (accepted,) = gallery.enroll("ada", neutral).accepted
    (stored,) = gallery.faces("ada")
    assert 0.9 < accepted.quality <= 1 and abs(stored.quality - accepted.quality) < 0.01
    assert gallery.identify(smiling).faces[0].quality > 0.9
    for kind in ("sunglasses", "mask", "blurred"):
        assert 0 < gallery.verify("ada", ODD[kind](smiling)).quality < 0.8


def test_what_cannot_be_recognized_is_not_enrolled(neural, shared, gallery_name):
    gallery = neural.create_gallery(gallery_name, framing="cropped")
    flowers = Image.open(shared / "data/nonface/flowers.jpg")
    (refused,) = gallery.enroll("flowers", flowers).rejected
    assert refused.reason == "no_face" and "from the front" in refused.message


def test_whom_a_search_names_gets_no_second_id(neural, london, gallery_name):
    gallery = neural.create_gallery(gallery_name)
    first = [(f"first {n}", neutral) for n, (neutral, _) in enumerate(london[:6])]
    second = [(f"second {n}", smiling) for n, (_, smiling) in enumerate(london[:6])]
    in_turn = [entry for pair in zip(first, second, strict=True) for entry in pair]
    done = [one.enrollment for one in gallery.enroll_many(in_turn)]
    assert [len(a.accepted + b.accepted) for a, b in zip(done[::2], done[1::2], strict=True)] == [
        1
    ] * 6
    assert {no.reason for one in done for no in one.rejected} == {"enrolled_as_someone_else"}


def test_every_call_gives_one_probe_one_score(neural, shared, gallery_name):
    gallery, folder = neural.create_gallery(gallery_name), shared / "data/lfw/Angela_Bassett"
    gallery.enroll("angela", folder / "Angela_Bassett_0004.jpg", pick="largest")
    gallery.update_person("angela", card="1")
    door = neural.create_door(gallery_name, gallery_name, everyone=True, liveness="off")
    probe, scores = folder / "Angela_Bassett_0002.jpg", []
    for rate in np.geomspace(1e-9, 0.5, 6).tolist():
        check = gallery.verify("angela", probe, false_accept_rate=rate)
        assert (check.verdict == "match") == (check.score >= check.threshold)
        scores += [check.score, gallery.identify(probe, false_accept_rate=rate).candidates[0].score]
    door.decide(probe, card="1")
    scores += [event.score for event in neural.events(door=door.name, kinds="decision")]
    assert scores == pytest.approx([scores[0]] * 13, abs=1e-3)
