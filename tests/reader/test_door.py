"""The commands, between a real camera, server, card reader and panel."""

import json
import shlex
import subprocess
import sys
import time
from unittest.mock import Mock

import numpy as np
import osdp
import psutil
import pytest

from eigengate.client import Decision, OfflineRules
from eigengate.reader.devices.cards import Card, CardFormat
from eigengate.reader.door import Devices, Limits, Reader
from eigengate.reader.memory import Memory
from eigengate.reader.video.source import Source
from tests.support import osdp as devices
from tests.support.server import EIGENGATE, clean_env
from tests.support.video import PASSWORD, USER, noisy, scene, write_video
from tests.support.waiting import wait_until

# So that a loaded machine is not taken for a late answer.
PATIENT = ("--face-wait", 30, "--timeout", 30)
HOLDER, STRANGER = "s5", "s30"


def create_door(client, name, orl, **rules):
    """Returns the door's own key."""
    gallery, rng = client.create_gallery(name), np.random.default_rng(0)
    for person in (HOLDER, "s1", "s2", "s3", "s6", "s7"):
        gallery.enroll(person, [noisy(scene(file), rng) for file in orl[person][:3]])
    gallery.update_person(HOLDER, card="04711")
    gallery.train()
    client.create_door(name, name, everyone=True, liveness="off", **rules)
    return client.create_key(name, scopes=["decide"], door=name).secret


def test_the_holders_card_reaches_the_panel_once_also_after_restarts(
    start_server, start, camera, orl
):
    server, lines = start_server(), (devices.Terminal(), devices.Terminal())
    with server.client() as client:
        key = create_door(client, "front", orl)
    data = CardFormat(facility=12).bits("4711").data
    card = osdp.events.CardRead(format=osdp.CardFormat.Unspecified, data=data, bits=26)
    camera.image = scene(orl[STRANGER][0])
    reader = start(
        *(server, key, "reader", "front", "--camera", camera.url, *PATIENT),
        *("--card-reader", lines[0].port, "--panel", lines[1].port),
        *("--facility", 12, "--card-digits", 5),
        EIGENGATE_CAMERA_PASSWORD=PASSWORD,
        EIGENGATE_CARD_READER_KEY=devices.KEY.hex(),
        EIGENGATE_PANEL_KEY=devices.KEY.hex(),
    )
    with devices.card_reader(lines[0]) as card_reader, devices.panel(lines[1]) as panel:

        def present():
            count = len(reader.printed())
            assert card_reader.submit_event(card)
            decision = reader.printed(count + 1)[-1]
            return decision["allowed"], decision["sent"]

        for event in ("server_up", "card_reader_up", "panel_up"):
            reader.wait_for(event)
        assert present() == (False, False)
        assert reader.printed()[0]["reason"] in {"unknown_face", "card_mismatch"}

        camera.stop()
        reader.wait_for("camera_down")
        assert present() == (False, False)
        assert panel.reads == []
        camera.image = scene(orl[HOLDER][0])
        camera.start()
        reader.wait_for("camera_up", 2)
        assert present() == (True, True)
        assert wait_until(lambda: panel.reads, "the card") == [card]

        server.restart()
        reader.wait_for("server_up", 2)
        assert present() == (True, True)
        wait_until(lambda: len(panel.reads) > 1, "the card")
        assert reader.stop() == 0
        assert panel.reads == [card, card]

    with server.client() as client:
        kinds = [event.kind for event in client.events(door="front")]
    assert kinds.count("decision") == 4
    assert "camera_down" in kinds


def test_a_face_runs_the_relay_once_and_a_frozen_camera_is_reported(
    server, client, gallery_name, start, camera, orl, tmp_path
):
    key = create_door(client, gallery_name, orl, mode="face_only")
    camera.image, opened = scene(orl[HOLDER][0]), tmp_path / "opened"
    script = (
        "import json, os, sys; print(json.dumps(dict(os.environ)), file=open(sys.argv[1], 'a'))"
    )
    relay = shlex.join([sys.executable, "-c", script, str(opened)])
    typed = camera.url.replace(USER, f"{USER}:{PASSWORD}")
    reader = start(
        server, key, "reader", gallery_name, "--camera", typed, "--relay", relay, *PATIENT
    )

    assert reader.printed(1)[0]["person_id"] == HOLDER
    assert PASSWORD not in " ".join(psutil.Process(reader.process.pid).cmdline())
    camera.frozen = True
    wait_until(lambda: client.door(gallery_name).info().camera_up is False, "the report")
    assert "frozen" in reader.events("camera_down")[0]["cause"]
    camera.frozen = False
    wait_until(lambda: client.door(gallery_name).info().camera_up, "the report")

    (line,) = opened.read_text().splitlines()
    assert json.loads(line)["EIGENGATE_PERSON_ID"] == HOLDER
    assert not any(secret in line + reader.output() for secret in (key, "ss#word", "ss%23word"))


def test_cards_come_as_lines_and_a_wrong_key_ends_the_reader(
    server, client, gallery_name, start, camera, orl
):
    key = create_door(client, gallery_name, orl)
    client.gallery(gallery_name).update_person("s1", card="A 1", card_only=True)
    words = [
        "reader",
        gallery_name,
        "--camera",
        camera.url,
        "--face-wait",
        "0.1",
        "--timeout",
        "30",
    ]
    line = devices.Terminal()
    reader = start(server, key, *words, "--card-lines", line.port)
    reader.wait_for("camera_down")
    reader.wait_for("card_reader_up")
    assert "401" in reader.events("camera_down")[0]["cause"]
    line.write(b"04711\r\nA 1\r\n")
    assert [one["reason"] for one in reader.printed(2)] == ["no_face", "allowed"]

    done = subprocess.run(
        [EIGENGATE, *words, "--card-lines", "-"],
        input="A 1\n47\n",
        env=reader.env,
        capture_output=True,
        text=True,
        check=True,
    )
    assert done.stdout == "allowed: s1 (nothing was sent)\ndenied: unknown_card\n"
    assert start(server, "wrong", *words).process.wait() == 4


def test_an_allow_that_comes_late_opens_nothing(camera, tmp_path):
    def decide(*_, timeout, **__):
        time.sleep(2 * timeout)
        return Decision(True, "allowed", "ada", None, "1", 1)

    door, output, reports = Mock(decide=decide), Mock(), []
    door.report.return_value = OfflineRules()
    cards = Mock(run=lambda door: door.presented(Card("1", time.monotonic())))
    parts, memory = Devices(Source.parse(camera.url), cards, output), Memory(tmp_path, "", "")
    Reader(door, parts, memory, Limits(0.1, 60, 0.01), lambda *a: reports.append(a)).run()
    assert [(decision.allowed, sent) for decision, sent in reports] == [(True, False)]
    output.open.assert_not_called()


def test_watch_prints_each_passage_of_a_file(server, client, gallery_name, orl, start, tmp_path):
    create_door(client, gallery_name, orl)
    walks = [[scene(orl[who][0], 60 + 2 * at) for at in range(30)] for who in (HOLDER, STRANGER)]
    file = write_video(tmp_path / "walks.mp4", [*walks[0], *[scene()] * 60, *walks[1]])
    watch = start(server, server.key, "watch", gallery_name, "--camera", file)
    assert watch.process.wait() == 0
    passages = [
        (one["person_id"], one["first_frame"], one["last_frame"]) for one in watch.printed()
    ]
    assert passages == [(HOLDER, 0, 27), (None, 90, 117)]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--panel", "absent"], "--panel-plain"),
        (["--panel", "absent", "--panel-key-file", "default.key"], "eigengate pair panel"),
        (["--config", "typo.toml"], "panle must be an option"),
        (["--config", "default.key"], "cannot read default.key"),
        (["--pixel-aspect", "nan"], "--pixel-aspect"),
        (["--card-reader", "absent", "--card-reader-key-file", __file__], "32 hexadecimal"),
        (["--relay", "./absent 1"], "no program"),
        (["--near", "nan"], "--near"),
        ([], "cannot read absent.mp4"),
    ],
)
def test_a_faulty_setup_is_named(server, words, cause, tmp_path):
    (tmp_path / "default.key").write_text("303132333435363738393A3B3C3D3E3F")
    (tmp_path / "typo.toml").write_text('panle = "/dev/ttyUSB1"')
    done = subprocess.run(
        [EIGENGATE, "reader", "front", "--camera", "absent.mp4", *words],
        env=clean_env(
            EIGENGATE_SERVER=server.address, EIGENGATE_API_KEY=server.key, HOME=str(tmp_path)
        ),
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert (done.returncode, cause in done.stderr) == (2, True), done.stderr
