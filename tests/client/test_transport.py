"""Failures that a healthy server cannot show, from a scripted gRPC server."""

import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest

from eigengate import client as sdk
from eigengate.v1 import gallery_pb2, gallery_pb2_grpc


class Scripted(gallery_pb2_grpc.GalleryServiceServicer):
    def __init__(self):
        self.failures = []
        self.calls = 0
        self.release = threading.Event()

    def answer(self, context, reply):
        self.calls += 1
        if self.failures:
            context.abort(self.failures.pop(), "scripted")
        return reply

    def GetFace(self, request, context):
        return self.answer(context, gallery_pb2.GetFaceResponse(image=bytes(request.face_id)))

    def DeleteGallery(self, request, context):
        return self.answer(context, gallery_pb2.DeleteGalleryResponse())

    def GetGallery(self, request, context):
        self.release.wait()

    def ListPeople(self, request, context):
        token = request.page_token + "a"
        return gallery_pb2.ListPeopleResponse(
            people=[{"person_id": token}], next_page_token=token if len(token) < 3 else ""
        )


@pytest.fixture
def scripted():
    script = Scripted()
    server = grpc.server(ThreadPoolExecutor(2))
    gallery_pb2_grpc.add_GalleryServiceServicer_to_server(script, server)
    script.address = f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}"
    server.start()
    with sdk.Client(script.address, "key") as script.client:
        yield script
    script.release.set()
    server.stop(None).wait()


@pytest.fixture
def dead_address():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{reserved.getsockname()[1]}"


def test_a_read_is_retried(scripted):
    scripted.failures = [grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.RESOURCE_EXHAUSTED]
    assert scripted.client.gallery("g").face_image(1) == b"\0"
    assert scripted.calls == 3


def test_a_deletion_is_not_repeated(scripted):
    scripted.failures = [grpc.StatusCode.UNAVAILABLE]
    with pytest.raises(sdk.UnavailableError):
        scripted.client.delete_gallery("g")
    assert scripted.calls == 1


def test_a_silent_server_meets_the_deadline(scripted):
    with (
        sdk.Client(scripted.address, "key", timeout=0.1) as client,
        pytest.raises(sdk.DeadlineExceededError),
    ):
        client.gallery("g").info()


def test_iterators_hide_paging(scripted):
    assert [one.person_id for one in scripted.client.gallery("g").people()] == ["a", "aa", "aaa"]


def test_a_large_reply_arrives_despite_a_proxy(scripted, dead_address, monkeypatch):
    monkeypatch.setenv("http_proxy", f"http://{dead_address}")
    for name in ("no_proxy", "no_grpc_proxy", "grpc_proxy", "https_proxy"):
        monkeypatch.delenv(name, raising=False)
    with sdk.Client(scripted.address, "key") as client:
        assert len(client.gallery("g").face_image(5 << 20)) == 5 << 20


def test_a_dead_server_is_named(dead_address):
    with (
        sdk.Client(dead_address, "key", retry_for=0.2) as client,
        pytest.raises(sdk.UnavailableError, match=f"cannot reach .* at {dead_address}"),
    ):
        list(client.galleries())


def test_a_closed_client_says_so(scripted):
    scripted.client.close()
    with pytest.raises(sdk.EigengateError, match="closed"):
        scripted.client.delete_gallery("g")


@pytest.mark.parametrize("key", [None, "", "clé", "a\nb"])
def test_an_unusable_key_is_refused_at_once(key, dead_address, monkeypatch):
    monkeypatch.delenv("EIGENGATE_API_KEY", raising=False)
    with pytest.raises(sdk.AuthenticationError, match="API key"):
        sdk.Client(dead_address, key)


def test_loopback():
    assert all(map(sdk.is_loopback, ["127.0.0.1:1", "LocalHost:1", "[::1]:1", "127.8.0.1"]))
    others = ["192.0.2.1:1", "127.0.0.1.example:1", "a@127.0.0.1:1", "localhost:1/a.example", ""]
    assert not any(map(sdk.is_loopback, others))


def test_importing_loads_no_picture_library():
    code = "import sys, eigengate.client; print({'numpy', 'PIL'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
