"""Default doors on real faces: odd enrolments, several frames and adoption."""

import pytest

from tests.support.london import ODD


def door_of(client, name, picture, *, force=False, **settings):
    gallery = client.create_gallery(name, **settings)
    if gallery.enroll("holder", picture, force=force).accepted:
        gallery.update_person("holder", card="1")
    return gallery, client.create_door(name, name, everyone=True, card_failures=999, liveness="off")


@pytest.mark.parametrize("kind", ODD)
@pytest.mark.parametrize("weights", ["neural", "client"])
def test_strangers_who_look_odd_like_the_holder_stay_out(
    request, weights, kind, london, gallery_name
):
    client, spoil = request.getfixturevalue(weights), ODD[kind]
    _, door = door_of(client, gallery_name, spoil(london[1][0]), force=True)
    assert not any(door.decide(spoil(smiling), card="1").allowed for _, smiling in london[2:14])


@pytest.mark.parametrize("kind", ODD)
def test_an_odd_probe_of_a_clear_enrolment_gets_in(neural, london, gallery_name, kind):
    _, door = door_of(neural, gallery_name, london[1][0])
    assert door.decide(ODD[kind](london[1][1]), card="1").allowed


def test_all_frames_must_show_one_person(neural, london, gallery_name):
    _, door = door_of(neural, gallery_name, london[0][0])
    holder, others = london[0][1], [smiling for _, smiling in london[1:9]]
    assert door.decide([holder, ODD["mask"](holder), holder.rotate(5)], card="1").allowed
    for one, other in zip(others[::2], others[1::2], strict=True):
        assert door.decide([one, other, holder], card="1").reason == "unknown_face"
        assert door.decide([holder, holder.rotate(3), one], card="1").reason == "unknown_face"


def test_a_door_adopts_a_sure_match_only(neural, london, gallery_name):
    gallery, door = door_of(neural, gallery_name, london[0][0], adopt=True)
    assert not door.decide(london[1][1], card="1").allowed
    assert door.decide(ODD["sunglasses"](london[0][1]), card="1").allowed
    assert [face.adopted for face in gallery.faces("holder")] == [False]
    assert door.decide(london[0][1], card="1").allowed
    assert [face.adopted for face in gallery.faces("holder")] == [False, True]


def test_frames_with_no_recognizable_face_lock_no_card(neural, london, shared, gallery_name):
    face = london[0][0].crop((190, 170, 450, 480))
    _, door = door_of(neural, gallery_name, face, framing="cropped")
    door.update(card_failures=1)
    assert door.decide(shared / "data/nonface/flowers.jpg", card="1").reason == "poor_quality"
    assert door.decide(face, card="1").allowed
