"""Streams that stay open must not keep doors out, nor hold memory without limit."""

import contextlib
import threading

import pytest

from eigengate.client import Client, UnavailableError, VideoFrame


@pytest.fixture
def opened():
    """Opens a stream that sends one frame and then nothing, and returns its first reply."""
    done = threading.Event()

    def frames(picture):
        yield VideoFrame(picture, 0, 0)
        done.wait()

    with contextlib.ExitStack() as stack:
        yield lambda place, picture=None: next(
            stack.enter_context(contextlib.closing(place.track(frames(picture))))
        )
    done.set()


def test_idle_streams_of_other_keys_leave_room_for_a_door(start_server, opened):
    server = start_server("--queue", "8")
    admin = server.client()
    admin.create_door("front", admin.create_gallery("staff").name, liveness="off")
    admin.create_gallery("other")

    def client(**access):
        return Client(server.address, admin.create_key("camera", **access).secret)

    for _ in range(4):
        gallery = client(scopes="identify", galleries=["other"]).gallery("other")
        for _ in range(8):
            assert opened(gallery).frame == 0
        with pytest.raises(UnavailableError, match="overloaded"):
            opened(gallery)
    with pytest.raises(UnavailableError, match="overloaded"):
        opened(admin.gallery("other"))
    assert opened(client(scopes="decide", door="front").door("front")).frame == 0


def test_streams_share_a_limit_on_large_frames(start_server, opened):
    gallery = start_server().client().create_gallery("staff")
    large = bytes(30 << 20)
    for _ in range(4):
        assert opened(gallery, large).failure
    with pytest.raises(UnavailableError, match="overloaded"):
        opened(gallery, large)
    assert opened(gallery, bytes(500_000)).frame == 0
