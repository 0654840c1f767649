"""Lost replies, broken streams and a newer protocol, from a scripted server."""

import threading
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest

from eigengate import client as sdk
from eigengate.v1 import audit_pb2, audit_pb2_grpc, doors_pb2, doors_pb2_grpc


class Flaky(doors_pb2_grpc.DoorServiceServicer, audit_pb2_grpc.AuditServiceServicer):
    def __init__(self):
        self.request_ids = []

    def Decide(self, request, context):
        self.request_ids.append(request.request_id)
        if len(self.request_ids) == 1:
            context.abort(grpc.StatusCode.UNAVAILABLE, "scripted")
        return doors_pb2.DecideResponse(reason=999)

    def WatchEvents(self, request, context):
        cursor = request.after if request.HasField("after") else 10
        if cursor == 13:
            context.abort(grpc.StatusCode.OUT_OF_RANGE, "scripted")
        yield audit_pb2.WatchEventsResponse(cursor=cursor)
        if cursor == 0:
            ended = threading.Event()
            if context.add_callback(ended.set):
                ended.wait()
            return
        yield audit_pb2.WatchEventsResponse(
            event={"event_id": cursor + 1, "kind": 999}, cursor=cursor + 1
        )
        context.abort(grpc.StatusCode.UNAVAILABLE, "scripted")


@pytest.fixture
def flaky(connect):
    script, server = Flaky(), grpc.server(ThreadPoolExecutor(2))
    doors_pb2_grpc.add_DoorServiceServicer_to_server(script, server)
    audit_pb2_grpc.add_AuditServiceServicer_to_server(script, server)
    script.client = connect(f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}", "key")
    server.start()
    yield script
    server.stop(None).wait()


def test_a_retry_keeps_its_request_id_and_a_new_reason_still_denies(flaky):
    door = flaky.client.door("lab")
    decision = door.decide(b"frame")
    assert (bool(decision), decision.reason) == (False, "other")
    door.decide(b"frame")
    first, retry, second = flaky.request_ids
    assert first == retry != second


def test_a_watch_resumes_from_its_cursor_until_that_is_refused(flaky):
    watch = flaky.client.watch_events()
    assert [next(watch).event_id for _ in range(3)] == [11, 12, 13]
    with pytest.raises(sdk.EigengateError, match="scripted"):
        next(watch)


@pytest.mark.parametrize("whole_client", [False, True])
def test_closing_ends_a_waiting_watch(flaky, whole_client):
    watch = flaky.client.watch_events(after=0)
    closer = threading.Timer(0.1, (flaky.client if whole_client else watch).close)
    closer.start()
    assert list(watch) == []
    closer.join()
