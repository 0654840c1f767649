"""Track, on videos made of portraits that move over a plain wall."""

import math

import pytest
from PIL import Image

from eigengate.client import (
    AuthenticationError,
    Client,
    FailedPreconditionError,
    InvalidRequestError,
    NotFoundError,
    PermissionDeniedError,
    VideoFrame,
)


def scene(*placed, side=240):
    """A frame with each (portrait, left edge), the last in front."""
    frame = Image.new("RGB", (640, 360), "grey")
    for portrait, left in placed:
        frame.paste(portrait.resize((side, side * portrait.height // portrait.width)), (left, 30))
    return frame


def video(pictures, rate=10):
    return (VideoFrame(picture, 3 * at, at / rate) for at, picture in enumerate(pictures))


def passages(replies):
    return [(one.person_id, one.first_frame, one.last_frame) for r in replies for one in r.passages]


@pytest.fixture
def staff(neural, london, gallery_name):
    gallery = neural.create_gallery(gallery_name)
    gallery.enroll("ada", london[0][0])
    gallery.enroll("bo", london[1][0])
    return gallery


@pytest.fixture(scope="module")
def cast(london):
    """Ada, Bo and a stranger."""
    return [person[1] for person in london[:3]]


def test_a_passage_is_reported_once_soon_after_it_ends(staff, cast):
    walk = [scene((cast[0], 20 * at)) for at in range(8)]
    walk[3:5] = scene(), scene()
    replies = list(staff.track(video([*walk, scene(), *[None] * 15])))
    assert [reply.frame for reply in replies] == [*range(0, 72, 3), None]
    assert {face.track for reply in replies for face in reply.faces} == {1}
    assert all(0 < face.merit <= 1 for reply in replies for face in reply.faces)
    assert passages(replies) == passages(replies[:20]) == [("ada", 0, 21)]


@pytest.mark.parametrize(("second", "name"), [(1, "bo"), (2, None)])
def test_someone_who_takes_anothers_place_gets_their_own_passage(staff, cast, second, name):
    frames = [scene((cast[0], 200))] * 4 + [scene((cast[second], 200))] * 4
    assert passages(staff.track(video(frames))) == [("ada", 0, 9), (name, 12, 21)]


def test_people_who_cross_keep_their_own_tracks(staff, cast):
    frames = [scene((cast[0], 40 * at), (cast[2], 400 - 40 * at)) for at in range(11)]
    replies = list(staff.track(video(frames)))
    stranger = max(replies[0].faces, key=lambda face: face.box.x).track
    assert min(replies[-2].faces, key=lambda face: face.box.x).track == stranger
    found = {one.track: one.person_id for reply in replies for one in reply.passages}
    assert found.pop(stranger) is None and set(found.values()) == {"ada"}


def test_someone_who_lingers_is_judged_once_while_still_there(staff, cast):
    replies = list(staff.track(video([scene((cast[2], 200)), *[None] * 40], rate=1)))
    assert all(len(reply.faces) == 1 for reply in replies[:-1])
    assert passages(replies) == passages(replies[:11]) == [(None, 0, 30)]


def test_distant_faces_and_glimpses_are_no_passages(staff, cast):
    replies = list(staff.track(video([scene((cast[0], 200), side=60)] * 4)))
    assert replies[0].faces and not passages(replies)
    assert not passages(staff.track(video([scene(), scene((cast[0], 200)), scene()])))


def test_a_person_deleted_during_a_stream_is_not_named(staff, cast):
    def frames():
        yield from [scene((cast[0], 200))] * 3
        staff.delete_person("ada")

    assert passages(staff.track(video(frames()))) == [(None, 0, 6)]


def test_a_door_tells_people_apart_and_names_nobody(neural, neural_server, staff, cast):
    for name in (staff.name, f"{staff.name}-back"):
        neural.create_door(name, staff.name)
    frames = [scene((cast[0], 200))] * 2 + [scene((cast[1], 200))] * 2
    key = neural.create_key("reader", scopes="decide", door=staff.name)
    with Client(neural_server.address, key.secret) as reader:
        replies = list(reader.door(staff.name).track(video(frames)))
        assert [face.track for reply in replies for face in reply.faces] == [1, 1, 2, 2]
        assert not passages(replies)
        replies = reader.door(staff.name).track(video(frames), by_motion=True)
        assert [face.track for reply in replies for face in reply.faces] == [1] * 4
        for other in (reader.door(f"{staff.name}-back"), reader.gallery(staff.name)):
            with pytest.raises(PermissionDeniedError):
                list(other.track(video([None])))


def test_every_frame_needs_a_working_key_with_the_scope(server, client, gallery_name):
    client.create_gallery(gallery_name)
    client.create_door(gallery_name, gallery_name, liveness="off")
    key = client.create_key("camera", scopes="identify")

    def frames():
        yield None
        client.revoke_key(key.key.key_id)
        yield from [None] * 20

    with Client(server.address, key.secret) as camera:
        with pytest.raises(PermissionDeniedError):
            list(camera.door(gallery_name).track(video([None])))
        with pytest.raises(AuthenticationError):
            list(camera.gallery(gallery_name).track(video(frames())))


@pytest.mark.parametrize("features", ["texture", "pixels"])
@pytest.mark.parametrize("enrolled", [0, 6])
def test_it_works_without_weights(client, orl, gallery_name, features, enrolled):
    gallery = client.create_gallery(gallery_name, features=features)
    for person in ["s5", "s1", "s2", "s3", "s4", "s6"][:enrolled]:
        gallery.enroll(person, orl[person][:3])
    face = Image.open(orl["s5"][0])
    frames = [scene((face, 100 + 10 * at), side=140) for at in range(5)]
    frames[2] = scene()
    name = gallery.identify(frames[0]).person_id
    assert passages(gallery.track(video(frames))) == [(name, 0, 12)]
    assert name == "s5" or features == "pixels" or not enrolled


def test_a_bad_frame_fails_alone(client, gallery_name):
    times = [(None, 5), (b"no picture", 6), *((None, at) for at in (math.nan, math.inf, 4, 5))]
    frames = [VideoFrame(picture, at, seconds) for at, (picture, seconds) in enumerate(times)]
    replies = client.create_gallery(gallery_name).track(frames)
    reasons = [reply.failure and reply.failure.reason for reply in replies]
    assert reasons == [None, "UNREADABLE_PICTURE", *["INVALID_REQUEST"] * 3, None, None]


def test_a_stream_needs_a_gallery_that_detects_faces(client, gallery_name):
    with pytest.raises(NotFoundError):
        list(client.gallery(gallery_name).track(video([None])))
    with pytest.raises(InvalidRequestError, match="gallery or a door"):
        list(client.gallery("").track(video([None])))
    with pytest.raises(FailedPreconditionError, match="cropped"):
        list(client.create_gallery(gallery_name, framing="cropped").track(video([None])))


@pytest.mark.parametrize("turn", [90, 180, 270])
def test_a_camera_that_is_not_upright_is_turned_by_its_faces(staff, cast, turn):
    frames = [scene((cast[0], 200 + 4 * at)).rotate(turn, expand=True) for at in range(15)]
    assert [person for person, *_ in passages(staff.track(video(frames)))] == ["ada"]


def test_a_small_face_in_a_very_large_frame_is_a_passage(staff, cast):
    frame = Image.new("RGB", (3840, 2160), "grey")
    frame.paste(cast[2].resize((200, 200)), (1800, 900))
    assert [person for person, *_ in passages(staff.track(video([frame] * 3)))] == [None]
