"""Keys that share a server."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from eigengate.client import Client, InvalidRequestError, UnavailableError
from eigengate.server.admission.lanes import Lane
from eigengate.server.errors import Cancelled, Exhausted


@pytest.fixture
def call():
    """Enters a lane on a thread. Whoever is still waiting gives up at the end."""
    ended = threading.Event()

    def checkpoint():
        if ended.is_set():
            raise Cancelled("CANCELLED", "")

    with ThreadPoolExecutor(20) as pool:

        def enter(lane, key, size=0):
            future = pool.submit(lane.enter, key, checkpoint, size)
            time.sleep(0.1)  # So that they arrive in order.
            return future

        yield enter
        ended.set()


def test_a_full_queue_makes_room_for_another_key_and_serves_it_next(call):
    lane = Lane(2, 3)
    loud = [call(lane, "loud") for _ in range(6)]
    assert isinstance(loud[5].exception(5), Exhausted) and lane.waiting == 3
    quiet = call(lane, "quiet")
    assert isinstance(loud[4].exception(5), Exhausted)
    lane.leave("loud")
    quiet.result(5)
    assert not loud[2].done()
    lane.leave("loud")
    loud[2].result(5)


def test_the_key_with_the_most_bytes_makes_room(call):
    lane = Lane(1, 9)
    call(lane, "loud").result(5)
    heavy, light = call(lane, "loud", 127 << 20), call(lane, "quiet", 2 << 20)
    assert isinstance(heavy.exception(5), Exhausted) and not light.done()


def test_a_shared_lane_keeps_a_turn_free(call):
    alone, shared = Lane(4, 9, halves=True), Lane(4, 9, halves=True)
    call(shared, "quiet").result(5)
    shared.leave("quiet")
    for lane in [alone, shared] * 4:
        call(lane, "loud")
    assert (alone.waiting, shared.waiting) == (0, 2)
    call(shared, "quiet").result(5)
    shared.leave("loud")
    assert shared.waiting == 2
    shared.leave("quiet")
    assert shared.waiting == 1


def test_a_key_can_have_a_rate_limit(server, client):
    with pytest.raises(InvalidRequestError, match="calls_per_second"):
        client.create_key("none", scopes="identify", calls_per_second=0)
    new = client.create_key("slow", scopes="identify", calls_per_second=0.5)
    assert new.key.calls_per_second == 0.5
    with Client(server.address, api_key=new.secret, retry_for=0) as slow:
        list(slow.galleries())
        with pytest.raises(UnavailableError) as refusal:
            list(slow.galleries())
        assert refusal.value.reason == "RATE_LIMITED"
        list(client.galleries())
        time.sleep(2)
        list(slow.galleries())
