"""IdentifyStream and EnrollStream."""

import queue
import threading
from types import SimpleNamespace

import grpc
import pytest

from eigengate.server.api import streams
from eigengate.server.call import Call
from eigengate.v1 import recognition_pb2 as pb
from eigengate.v1.recognition_pb2_grpc import RecognitionServiceStub
from tests.support.faces import THESIS
from tests.support.waiting import wait_until


@pytest.fixture
def call(server, client, gallery_name, orl):
    client.create_gallery(gallery_name, **THESIS).enroll("ada", orl["s5"][0])
    with server.channel() as channel:
        yield lambda method, requests, key=server.key: opened(channel, method, requests, key)


def opened(channel, method, requests, key):
    return getattr(RecognitionServiceStub(channel), method)(
        iter(requests), metadata=[("authorization", f"Bearer {key}")], timeout=60
    )


def frame(gallery, image):
    return pb.IdentifyStreamRequest(request=pb.IdentifyRequest(gallery=gallery, image=image))


def test_every_frame_is_answered_or_counted_as_dropped(call, gallery_name, orl):
    replies = list(call("IdentifyStream", [frame(gallery_name, orl["s5"][0].read_bytes())] * 100))
    assert sum(1 + reply.dropped for reply in replies) == 100
    assert replies[-1].index == 99
    assert replies[-1].response.candidates[0].person_id == "ada"


def test_a_stream_outlives_a_bad_frame_but_not_its_key(call, client, gallery_name, orl):
    frames, new = queue.Queue(), client.create_key("camera", scopes=["identify"])
    good = frame(gallery_name, orl["s5"][0].read_bytes())
    replies = call("IdentifyStream", iter(frames.get, None), new.secret)
    frames.put(frame(gallery_name, b"noise"))
    assert next(replies).failure.reason == "UNREADABLE_PICTURE"
    frames.put(good)
    assert next(replies).response.faces
    client.revoke_key(new.key.key_id)
    frames.put(good)
    assert replies.code() is grpc.StatusCode.UNAUTHENTICATED
    frames.put(None)


@pytest.mark.parametrize("method", ["IdentifyStream", "EnrollStream"])
def test_the_key_is_checked_before_any_message(call, client, method):
    silence, secret = queue.Queue(), client.create_key("log", scopes=["audit"]).secret
    assert call(method, iter(silence.get, None), secret).code() is grpc.StatusCode.PERMISSION_DENIED
    silence.put(None)


def test_enrolments_are_answered_in_order(call, gallery_name, orl):
    picture = orl["s6"][0].read_bytes()
    requests = [
        pb.EnrollStreamRequest(
            request={"gallery": gallery_name, "person_id": p, "images": [picture]}
        )
        for p in ["", *["bob"] * 20]
    ]
    replies = list(call("EnrollStream", requests))
    assert [reply.index for reply in replies] == list(range(21))
    assert replies[0].failure.reason
    assert [reply.response.accepted[0].duplicate for reply in replies[1:]] == [False] + [True] * 19


def test_a_cancelled_stream_ends_on_the_server(call, server):
    def cancelled():
        # A cancellation may reach the handler as the end of its requests, and so be logged as OK.
        return [record["rpc"] for record in server.events("call")].count("IdentifyStream")

    frames, before = queue.Queue(), cancelled()
    replies = call("IdentifyStream", iter(frames.get, None))
    frames.put(pb.IdentifyStreamRequest())
    assert next(replies).failure.reason
    replies.cancel()
    wait_until(lambda: cancelled() > before, "the stream to end")
    frames.put(None)


def test_an_idle_stream_ends_when_the_server_stops(start_server):
    server, requests = start_server(), queue.Queue()
    with server.channel() as channel:
        replies = opened(channel, "EnrollStream", iter(requests.get, None), server.key)
        requests.put(pb.EnrollStreamRequest())
        assert next(replies).failure.reason
        server.stop()
        assert replies.code() is grpc.StatusCode.UNAVAILABLE
        assert "stopping" in replies.details()
    requests.put(None)


def test_bulk_work_overlaps_reads_little_ahead_and_leaves_no_thread():
    call = Call(SimpleNamespace(cores=2, draining=threading.Event()), None, lambda: True)
    together, numbers = threading.Barrier(2, timeout=30), iter(range(10_000))

    def work(number):
        if number < 2:
            together.wait()
        return number

    results = streams.in_order(call, numbers, work, subject=lambda number: number)
    assert [next(results), next(results)] == [0, 1]
    threads = [thread for thread in threading.enumerate() if thread.name.startswith("stream-")]
    results.close()
    for thread in threads:
        thread.join(30)
    assert threads and not any(thread.is_alive() for thread in threads)
    assert next(numbers) < 1000
