"""Compare and Detect, a call's own rate, and choosing a face."""

import asyncio

import pytest
from PIL import Image

from eigengate.client import AsyncClient, Client, InvalidRequestError


@pytest.fixture
def pair(london):
    """Two people, the first one larger."""
    frame = Image.new("RGB", (1100, 640), "white")
    frame.paste(london[0][0], (0, 0))
    frame.paste(london[1][0].resize((440, 440)), (650, 100))
    return frame


def test_compare_needs_only_an_identify_key_and_stores_nothing(neural_server, neural, london):
    secret = neural.create_key("service", scopes="identify", galleries="elsewhere").secret
    before, (ada, grace) = len(list(neural.events())), london[:2]
    with Client(neural_server.address, secret) as service:
        same, other = service.compare(*ada), service.compare(ada[0], grace[1])
        assert (same.verdict, other.verdict) == ("match", "unknown")
        assert same.score == pytest.approx(service.compare(*ada[::-1]).score, abs=0.02)
        assert service.compare(*ada, false_accept_rate=1e-6).threshold > same.threshold
        blank = service.compare(ada[0], Image.new("L", (99, 99)))
        assert (blank.verdict, blank.score, blank.second) == ("no_face", None, None) and blank.first
        with pytest.raises(InvalidRequestError, match="second picture"):
            service.compare(ada[0], b"junk")
        with pytest.raises(InvalidRequestError, match="from 1e-9"):
            service.compare(*ada, false_accept_rate=0)
    assert len(list(neural.events())) == before


def test_compare_does_not_guess_whose_face_is_meant(neural, london, gallery_name):
    """A stranger holds up someone's identity card, whose photo is then the larger face."""
    (owner, _), (_, stranger) = london[:2]
    held = Image.new("RGB", (1280, 960), "grey")
    held.paste(stranger.resize((420, 420)), (100, 0))
    held.paste(owner.resize((560, 560)), (600, 400))
    for first, second in ((owner, held), (held, owner)):
        asked = neural.compare(first, second)
        assert (asked.verdict, asked.score) == ("several_faces", None)
        assert [len(asked.first_faces), len(asked.second_faces)] == [
            2 * (x is held) for x in (first, second)
        ]
    assert [box.x > 600 for box in neural.compare(owner, held).second_faces] == [True, False]
    assert neural.compare(owner, held, pick=(None, 1)).verdict == "unknown"
    assert neural.compare(owner, held, pick="largest").verdict == "match"
    for pick, cause in (((0, 2), "second picture.*no face 2"), ((-1, 0), "from 0"), (1, "pick")):
        with pytest.raises(InvalidRequestError, match=cause):
            neural.compare(owner, held, pick=pick)

    gallery = neural.create_gallery(gallery_name)
    gallery.enroll("owner", owner)
    assert [gallery.verify("owner", x).other_faces for x in (held, owner)] == [1, 0]


def test_compare_passes_over_a_bystander(neural, london):
    frame = Image.new("RGB", (960, 640), "white")
    frame.paste(london[0][1], (0, 0))
    frame.paste(london[1][1].resize((260, 260)), (680, 100))
    assert neural.compare(london[0][0], frame).verdict == "match"


def test_detect_places_landmarks_in_the_full_picture(neural, pair):
    found = neural.detect(pair.resize((3300, 1920)))
    assert found.total == 2 and found.faces[0].box.x < 1900 < found.faces[1].box.x
    for face in found.faces:
        box, (left, right, nose, *_) = face.box, face.landmarks
        assert box.x < left.x < nose.x < right.x < box.x + box.width and face.quality > 0.8
        assert box.y < left.y < nose.y < box.y + box.height


def test_faces_past_the_32nd_are_counted(neural, london, gallery_name):
    crowd = Image.new("RGB", (1280, 960), "white")
    for place in range(80):
        head = london[place % 50][0].crop((120, 80, 520, 560)).resize((100, 120))
        crowd.paste(head, (place % 10 * 128, place // 10 * 120))
    for found in (neural.detect(crowd), neural.create_gallery(gallery_name).identify(crowd)):
        assert (len(found.faces), found.total) == (32, 80)


def test_enroll_takes_the_face_that_it_is_told_to(neural, london, pair, gallery_name):
    gallery = neural.create_gallery(gallery_name)
    assert "no face 2" in gallery.enroll("grace", pair, pick=2).rejected[0].message
    assert gallery.enroll("grace", pair, pick=1).accepted
    assert [gallery.identify(one[1]).person_id for one in london[:2]] == [None, "grace"]


def test_a_call_or_a_door_takes_its_own_rate(client, orl, gallery_name):
    gallery, face = client.create_gallery(gallery_name, framing="cropped"), orl["s5"][1]
    gallery.enroll("ada", orl["s5"][2:6])
    gallery.update_person("ada", card="1")
    door = client.create_door(gallery_name, gallery_name, everyone=True, liveness="off")
    for rate, matched in ((0.1, True), (1e-9, False)):
        assert bool(gallery.identify(face, false_accept_rate=rate).person_id) is matched
        assert (
            bool(gallery.verify("ada", face, false_accept_rate=rate).verdict == "match") is matched
        )
        assert door.update(false_accept_rate=rate).rules.false_accept_rate == rate
        assert door.decide(face, card="1").allowed is matched


def test_display_names_go_to_keys_that_may_see_them(server, client, orl, gallery_name):
    gallery, face = client.create_gallery(gallery_name), orl["s5"][0]
    gallery.enroll("ada", face)
    gallery.update_person("ada", display_name="Ada L")
    secret = client.create_key("camera", scopes="identify").secret

    async def seen():
        async with AsyncClient(server.address, secret) as camera:
            assert (await camera.detect(face)).total == 1
            assert (await camera.compare(face, face)).verdict == "match"
            return await camera.gallery(gallery_name).identify(face)

    names = [
        one.candidates[0].display_name for one in (gallery.identify(face), asyncio.run(seen()))
    ]
    assert names == ["Ada L", None]
