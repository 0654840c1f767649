"""Prints, screens and frames that cannot be judged, at default doors and in Verify."""

import pytest
from PIL import Image, ImageOps

from eigengate.client import FailedPreconditionError


@pytest.fixture(scope="module")
def samples(shared):
    files = {name: shared / f"data/liveness/{name}.jpg" for name in ("live", "print", "screen")}
    return {name: ImageOps.exif_transpose(Image.open(file)) for name, file in files.items()}


def door_of(client, name, picture, **rules):
    gallery = client.create_gallery(name)
    assert gallery.enroll("holder", picture, pick="largest").accepted
    gallery.update_person("holder", card="1")
    return gallery, client.create_door(name, name, everyone=True, **rules)


@pytest.mark.parametrize("name", ["live", "print", "screen"])
def test_only_a_live_face_opens_a_default_door(neural, samples, gallery_name, name):
    gallery, door = door_of(neural, gallery_name, samples[name])
    reason, liveness = ("allowed", "passed") if name == "live" else ("not_live", "failed")
    decision, (event,) = (
        door.decide(samples[name], card="1"),
        neural.events(door=door.name, kinds="decision"),
    )
    assert (decision.reason, decision.liveness, event.liveness) == (reason, liveness, liveness)
    check = gallery.verify("holder", samples[name], liveness=True)
    assert (check.verdict, check.liveness) == ("match" if name == "live" else reason, liveness)
    assert gallery.verify("holder", samples[name]).verdict == "match"
    done = gallery.enroll("again", samples[name], pick="largest", force=True, liveness=True)
    assert [one.reason for one in done.rejected] == ([] if name == "live" else ["not_live"])
    door.update(liveness="off")
    assert door.decide(samples[name], card="1").liveness == "not_checked"


def test_what_cannot_be_judged_is_no_way_round(neural, samples, gallery_name):
    printed = samples["print"]
    gallery, door = door_of(neural, gallery_name, printed, card_failures=1)
    box = gallery.identify(printed).faces[0].box
    tight = printed.crop((box.x - 20, box.y - 20, box.x + box.width + 20, box.y + box.height + 20))
    grey = printed.convert("L")
    for frame in (tight, grey, grey.convert("RGB"), ImageOps.colorize(grey, "black", "violet")):
        decision = door.decide(frame, card="1")
        assert (decision.reason, decision.liveness) == ("not_live", "not_checked")
        assert gallery.verify("holder", frame, liveness=True).verdict == "not_live"
        assert not gallery.enroll("holder", frame, pick="largest", liveness=True).accepted
    assert not door.decide([tight, samples["live"], printed], card="1").allowed


def test_the_frames_that_pass_as_live_must_match_by_themselves(neural, samples, gallery_name):
    """The stranger is made to look a little like the holder, and just fails to match alone."""
    gallery = neural.create_gallery(gallery_name, adopt=True)
    prints, live = ([samples[x].rotate(turn) for turn in (0, 1, -1, 2)] for x in ("print", "live"))
    gallery.enroll("holder", [*prints[1:], live[0]], pick="largest", force=True)
    gallery.update_person("holder", card="1")
    door = neural.create_door(gallery_name, gallery_name, everyone=True, card_failures=99)
    for rate in (0.5**step for step in range(1, 30)):
        door.update(false_accept_rate=rate)
        if not door.decide(live, card="1").allowed:
            break
    gallery.delete_adopted_faces()
    frames = [prints[0], *live]
    assert door.decide(frames, card="1").reason == "not_live"
    assert not any(face.adopted for face in gallery.faces("holder"))
    door.update(liveness="off")
    assert door.decide(frames, card="1").allowed  # So it is liveness that keeps them out.


def test_without_the_model_a_door_must_say_that_it_checks_nothing(client, orl, gallery_name):
    gallery, door = door_of(client, gallery_name, face := orl["s5"][0], liveness="off")
    assert door.decide(face, card="1").allowed and not door.info().checks_liveness
    for attempt in (
        lambda: client.create_door(f"{gallery_name}-back", gallery_name),
        lambda: door.update(liveness=None),
        lambda: gallery.verify("holder", face, liveness=True),
        lambda: gallery.enroll("holder", face, liveness=True),
    ):
        with pytest.raises(FailedPreconditionError, match="models pull"):
            attempt()
    door.update(liveness="required")
    assert door.decide(face, card="1").reason == "not_live"


def test_a_door_fails_closed_when_the_model_goes(start_server, shared, samples, tmp_path):
    for file in (shared / "models").glob("*.onnx"):
        (tmp_path / file.name).symlink_to(file)
    server = start_server("--models", tmp_path)
    _, door = door_of(server.client(), "front", samples["print"])
    (tmp_path / "minifasnet_v2.onnx").unlink()
    server.restart()
    assert door.decide(samples["print"], card="1").reason == "not_live"
    assert door.update(card_failures=3).checks_liveness


def test_a_cropped_gallery_cannot_have_a_door_that_checks(neural, gallery_name):
    neural.create_gallery(gallery_name, framing="cropped")
    with pytest.raises(FailedPreconditionError, match="cropped faces"):
        neural.create_door(gallery_name, gallery_name)


def test_a_decision_counts_the_faces_that_are_near(neural, london, gallery_name):
    _, door = door_of(neural, gallery_name, london[0][0], liveness="off")
    frame = Image.new("RGB", (1280, 640), "white")
    for person, side, left in ((0, 640, 0), (1, 420, 600), (2, 220, 1040)):
        frame.paste(london[person][1].resize((side, side)), (left, 0))
    assert [door.decide(x, card="1").other_faces for x in (frame, london[0][1])] == [1, 0]
