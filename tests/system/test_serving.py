"""What `eigengate serve` offers, and to whom."""

import stat

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
    ProtoReflectionDescriptorDatabase,
)

from eigengate.client import Client
from eigengate.v1 import compression_pb2, gallery_pb2, recognition_pb2
from tests.support.server import ServerProcess

SERVICES = [
    service
    for module in (compression_pb2, gallery_pb2, recognition_pb2)
    for service in module.DESCRIPTOR.services_by_name.values()
]


def test_health_needs_no_key(server):
    with server.channel() as channel:
        reply = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest())
    assert reply.status == health_pb2.HealthCheckResponse.SERVING


def test_reflection_describes_every_service(server):
    with server.channel() as channel:
        described = ProtoReflectionDescriptorDatabase(channel)
        assert {service.full_name for service in SERVICES} <= set(described.get_services())
        for service in SERVICES:
            assert described.FindFileContainingSymbol(service.full_name).name == service.file.name


@pytest.mark.parametrize("metadata", [[], [("authorization", "Bearer not-the-servers-key")]])
def test_every_call_needs_the_key(server, metadata):
    calls = [f"/{service.full_name}/{rpc.name}" for service in SERVICES for rpc in service.methods]
    with server.channel() as channel:
        for call in calls:
            with pytest.raises(grpc.RpcError) as caught:
                list(channel.unary_stream(call)(b"", metadata=metadata, timeout=30))
            assert caught.value.code() == grpc.StatusCode.UNAUTHENTICATED, call


def test_a_first_start_writes_a_private_key_that_lasts(start_server):
    server = start_server(key=None)
    (file,) = server.data.glob("*key*")
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    key = file.read_text().strip()
    with Client(server.restart().address, api_key=key) as client:
        assert list(client.galleries()) == []
    assert key not in server.output()


@pytest.mark.parametrize("taken", ["port", "data"])
def test_a_second_server_is_refused(server, tmp_path, taken):
    value = getattr(server, taken)
    second = ServerProcess(tmp_path, **{taken: value}).launch()
    try:
        assert second.process.wait(60) != 0
    finally:
        second.stop()
    assert str(value) in second.output()
    assert "Traceback" not in second.output()
    assert server.ready()


def test_sigterm_is_a_clean_exit(start_server):
    assert start_server().stop() == 0
