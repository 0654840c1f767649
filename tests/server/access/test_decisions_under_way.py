"""What changes while a decision waits. A lock on the door's row holds it just before it is made."""

import base64
import http.client
import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import psycopg
import pytest

from eigengate.client import AuthenticationError, Client, DeadlineExceededError
from tests.support.waiting import wait_for_refit, wait_until


@pytest.fixture
def scene(start_server, postgres_url, orl):
    server = start_server("--database", postgres_url)
    with server.client() as admin:
        staff = admin.create_gallery("staff", framing="cropped")
        staff.enroll("ada", orl["s5"][0])
        staff.update_person("ada", card="1")
        assert (
            admin.create_door("front", "staff", everyone=True, liveness="off")
            .decide(orl["s5"][0], "1")
            .allowed
        )
        yield server, admin, staff


@contextmanager
def held_up(url, lock, decide):
    """Starts a decision and yields it once it waits for the lock, which the block's end frees."""
    with ThreadPoolExecutor(1) as pool, psycopg.connect(url) as connection:
        connection.execute(lock)
        decision = pool.submit(decide)
        waits = "SELECT count(*) FROM pg_locks WHERE NOT granted"
        wait_until(lambda: connection.execute(waits).fetchone()[0], "the decision to wait")
        yield decision


def allows(admin):
    return len(list(admin.events(allowed=True)))


DOOR = "SELECT 1 FROM doors FOR UPDATE"


def test_nothing_is_recorded_for_a_caller_who_has_gone(scene, postgres_url, orl):
    server, admin, _ = scene
    door = admin.door("front")
    with (
        held_up(postgres_url, DOOR, lambda: door.decide(orl["s5"][0], "1", timeout=2)) as late,
        pytest.raises(DeadlineExceededError),
    ):
        late.result()
    wait_until(lambda: "CANCELLED" in [call["code"] for call in server.events("call")], "its end")
    assert allows(admin) == 1


def test_nor_for_one_who_hung_up_over_http(scene, postgres_url, orl):
    server, admin, _ = scene
    frames = [base64.b64encode(orl["s5"][0].read_bytes()).decode()]
    body = json.dumps({"door": "front", "card": "1", "frames": frames})
    headers = {"authorization": f"Bearer {server.key}", "content-type": "application/json"}
    web = http.client.HTTPConnection("127.0.0.1", server.http_port)
    path = "/eigengate.v1.DoorService/Decide"
    with held_up(postgres_url, DOOR, lambda: web.request("POST", path, body, headers)):
        web.close()
        for _ in range(3):  # The server has seen the connection end once it has served later ones.
            web.request("GET", "/healthz")
            assert web.getresponse().read() == b"ok\n"
    wait_until(lambda: "CANCELLED" in [call["code"] for call in server.events("call")], "its end")
    assert allows(admin) == 1


def test_a_face_deleted_meanwhile_opens_nothing(scene, postgres_url, orl):
    _, admin, staff = scene
    door = admin.door("front")
    with held_up(postgres_url, DOOR, lambda: door.decide(orl["s5"][0], "1")) as decision:
        staff.delete_face(next(staff.faces("ada")).face_id)
    assert decision.result().reason == "not_enrolled" and allows(admin) == 1


def test_a_key_revoked_meanwhile_opens_nothing(scene, postgres_url, orl):
    server, admin, _ = scene
    door = Client(server.address, admin.create_key("reader", scopes=["decide"]).secret).door(
        "front"
    )
    lock = "UPDATE api_keys SET revoked_at = 1 WHERE name = 'reader'"
    with held_up(postgres_url, lock, lambda: door.decide(orl["s5"][0], "1")) as decision:
        pass
    with pytest.raises(AuthenticationError):
        decision.result()
    assert allows(admin) == 1


@pytest.mark.parametrize("change", ["rename", "merge"])
def test_an_import_plans_again_after_a_change_of_who_is_who(scene, postgres_url, orl, change):
    _, admin, staff = scene
    wait_for_refit(staff)  # Or the worker might wait for the lock too.
    if change == "merge":
        staff.create_person("new")
    changes = {
        "rename": lambda: staff.rename_person("ada", "new"),
        "merge": lambda: staff.merge_people("ada", into="new"),
    }
    with ThreadPoolExecutor(1) as pool:
        with held_up(postgres_url, "SELECT 1 FROM galleries FOR UPDATE", changes[change]):
            done = pool.submit(staff.import_people, [{"person_id": "ada", "card": "2"}])
            with psycopg.connect(postgres_url, autocommit=True) as watcher:
                waits = "SELECT count(*) > 1 FROM pg_locks WHERE NOT granted"
                wait_until(lambda: watcher.execute(waits).fetchone()[0], "the import to wait")
        assert done.result().left_out == ["ada"]
    assert admin.door("front").decide(orl["s5"][0], "1").person_id == "new"
