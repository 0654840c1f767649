"""Callers who send nothing or too much, and connections that die without a word."""

import re
import socket
import threading
from contextlib import ExitStack, suppress

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

from eigengate.client import Client, UnavailableError
from tests.support.server import ServerProcess
from tests.support.silent import silent_callers
from tests.support.waiting import wait_until

DECIDE = "/eigengate.v1.DoorService/Decide"
CHECK = "/grpc.health.v1.Health/Check"


@pytest.mark.parametrize(("path", "keyed"), [(DECIDE, False), (DECIDE, True), (CHECK, False)])
def test_silent_callers_keep_no_door_and_no_probe_waiting(
    server, client, gallery_name, path, keyed
):
    door = client.create_door(
        gallery_name, client.create_gallery(gallery_name).name, liveness="off"
    )
    key = server.key if keyed else None
    with silent_callers(server.address, path, 400, key) as calls, server.channel() as channel:
        wait_until(lambda: sum(call.done() for call in calls) > 360, "most to be turned away")
        assert door.decide(b"frame").reason == "card_required"
        assert channel.unary_unary(CHECK)(b"", timeout=20) == b"\x08\x01"


@pytest.mark.parametrize(
    ("keyed", "code"), [(False, "UNAUTHENTICATED"), (True, "RESOURCE_EXHAUSTED")]
)
def test_millions_of_empty_frames_are_never_parsed(server, keyed, code):
    metadata = [("authorization", f"Bearer {server.key}")] if keyed else []
    with server.channel() as channel, pytest.raises(grpc.RpcError) as refusal:
        channel.unary_unary(DECIDE)(b"\x12\x00" * 5_000_000, metadata=metadata)
    assert refusal.value.code().name == code


def test_watchers_take_none_of_trains_places(start_server, orl):
    with start_server("--queue", "0").client() as client, ExitStack() as stack:
        gallery = client.create_gallery("staff", framing="cropped")
        gallery.enroll("ada", orl["s5"][0])
        for _ in range(8):
            assert next(stack.enter_context(client.watch_events(after=0))).kind == "gallery_created"
        assert gallery.train().faces == 1


def test_a_health_watcher_sees_the_database_go(start_server, private_postgres):
    server = start_server("--database", private_postgres.create_database())
    with server.channel() as channel:
        states = health_pb2_grpc.HealthStub(channel).Watch(
            health_pb2.HealthCheckRequest(), timeout=60
        )
        assert next(states).status == health_pb2.HealthCheckResponse.SERVING
        private_postgres.stop()
        assert next(states).status == health_pb2.HealthCheckResponse.NOT_SERVING


def test_the_sdk_gives_up_a_connection_that_died_without_a_word(server):
    lines, dead = [], set()

    def carry(source, target):
        with suppress(OSError):
            while data := source.recv(65536):
                if source not in dead:
                    target.sendall(data)

    def accept():
        with suppress(OSError):
            while True:
                near, far = relay.accept()[0], socket.create_connection(("127.0.0.1", server.port))
                lines.extend([near, far])
                for ends in ((near, far), (far, near)):
                    threading.Thread(target=carry, args=ends, daemon=True).start()

    with socket.create_server(("127.0.0.1", 0)) as relay:
        threading.Thread(target=accept, daemon=True).start()
        with Client(f"127.0.0.1:{relay.getsockname()[1]}", server.key, timeout=45) as client:
            list(client.keys())
            dead.update(lines)
            with pytest.raises(UnavailableError):
                list(client.keys())
            assert list(client.keys())
    for line in lines:
        line.close()


@pytest.mark.skipif(not socket.has_dualstack_ipv6(), reason="this machine has no IPv6")
def test_both_ports_take_ipv4_on_the_ipv6_wildcard(tmp_path):
    server = ServerProcess(tmp_path, "--host", "::", "--allow-plaintext").launch()
    try:
        wait_until(lambda: "gRPC on" in server.stdout.read_text(), "the server to start")
        ports = re.findall(r" on \[::\]:(\d+)", server.stdout.read_text())
        assert len(ports) == 2
        for port in ports:
            socket.create_connection(("127.0.0.1", int(port))).close()
    finally:
        server.stop()
