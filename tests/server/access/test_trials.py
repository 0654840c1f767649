"""TryDoor answers as Decide would, and has none of its effects."""

import base64
import json
from urllib.request import ProxyHandler, Request, build_opener

from tests.conftest import running
from tests.support.faces import enroll_all, split
from tests.support.mosquitto import MosquittoProcess
from tests.support.waiting import wait_until
from tests.worker.delivery.test_webhooks import receiving


def trial(server, picture, card):
    body = {"door": "front", "card": card, "frames": [base64.b64encode(picture).decode()]}
    headers = {"authorization": f"Bearer {server.key}", "content-type": "application/json"}
    url = f"{server.url}/eigengate.v1.DoorService/TryDoor"
    request = Request(url, json.dumps(body).encode(), headers)
    with build_opener(ProxyHandler({})).open(request, timeout=60) as reply:
        return json.load(reply)["decision"]["reason"].removeprefix("DECISION_REASON_").lower()


def test_a_trial_leaves_nothing_but_its_event(start_server, tmp_path, orl):
    grace, stranger = orl["s5"][5].read_bytes(), orl["s1"][0].read_bytes()
    with (
        running(MosquittoProcess(tmp_path / "broker")) as broker,
        broker.subscribed() as messages,
        receiving() as web,
    ):
        server = start_server("--mqtt", broker.url)
        client = server.client()
        staff = client.create_gallery("staff", framing="cropped", adopt=True)
        enroll_all(staff, split(orl, 6)[0])
        staff.update_person("s5", display_name="Grace", card="1")
        front = client.create_door(
            "front", "staff", everyone=True, card_failures=2, door_failures=1, liveness="off"
        )
        client.create_webhook(f"{web.url}/all")
        client.create_webhook(f"{web.url}/trials", kinds=["trial"])

        assert [trial(server, stranger, "1") for _ in range(3)] == ["unknown_face"] * 3
        assert trial(server, grace, "2") == "unknown_card"
        # Nor does an allowed trial forgive a real failure.
        assert front.decide(stranger, card="1").reason == "unknown_face"
        assert trial(server, grace, "1") == "allowed"
        assert front.decide(stranger, card="1").reason == "unknown_face"
        assert trial(server, grace, "1") == "card_locked_out"
        (alarm,) = client.events(kinds=["alarm", "face_adopted"])  # Of the real failures.
        assert json.loads(alarm.detail)["cause"] == "card_locked_out"
        assert not list(client.attendance())
        assert [event.allowed for event in client.events(kinds="trial")] == [None] * 6

        def posted(path):
            return [json.loads(body)["type"] for to, _, body in web.posts if to == path]

        front.report_camera(True)
        wait_until(lambda: "camera_up" in posted("/all"), "the last event")
        wait_until(lambda: len(posted("/trials")) == 6, "the trials")
        wait_until(lambda: any(m.topic.endswith("/camera_up") for m in messages), "the last event")
        assert "trial" not in posted("/all")
        assert not [m for m in messages if b"trial" in m.payload or b"Grace" in m.payload]

        staff.update_person("s5", card="1")
        assert front.decide(grace, card="1").allowed
        assert list(client.events(kinds="face_adopted"))
        client.close()
