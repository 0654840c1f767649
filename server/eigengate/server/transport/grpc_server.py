"""The gRPC transport."""

from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any, NoReturn

import grpc
from google.protobuf.message import Message
from google.rpc import status_pb2
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection
from grpc_status import rpc_status

from eigengate.server.admission.gate import Caller, Gate
from eigengate.server.api import RPCS
from eigengate.server.api.service import Rpc
from eigengate.server.api.status import Status
from eigengate.server.call import Services
from eigengate.server.transport.endpoint import DRAIN_SECONDS, MAX_MESSAGE_BYTES, Endpoint


class _Health(health.HealthServicer):
    def __init__(self, services: Services) -> None:
        super().__init__()
        self._services = services

    def Check(self, request: Any, context: grpc.ServicerContext) -> Any:
        reply = super().Check(request, context)
        if not self._services.is_ready():
            reply.status = health_pb2.HealthCheckResponse.NOT_SERVING
        return reply

    # gRPC runs a handler that has this attribute on that pool, which no load can fill.
    vars(Check)["experimental_thread_pool"] = ThreadPoolExecutor(4, "health")


@contextmanager
def serving(gate: Gate, endpoint: Endpoint) -> Iterator[Endpoint]:
    """Serves while the block runs, and yields where. On leaving, calls under way finish."""
    server = grpc.server(
        ThreadPoolExecutor(gate.threads, "grpc"),
        options=[
            ("grpc.so_reuseport", 0),  # Or a second server shares the port without a word.
            ("grpc.max_receive_message_length", MAX_MESSAGE_BYTES),
            ("grpc.keepalive_time_ms", 60_000),  # Frees the streams of callers who vanished.
        ],
    )
    services: dict[str, dict[str, grpc.RpcMethodHandler[Any, Any]]] = defaultdict(dict)
    for rpc in RPCS:
        services[rpc.method.containing_service.full_name][rpc.method.name] = _handler(gate, rpc)
    checks = _Health(gate.services)
    for name, handlers in services.items():
        server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler(name, handlers)])
        server.add_registered_method_handlers(name, handlers)  # Looked up faster.
        checks.set(name, health_pb2.HealthCheckResponse.SERVING)
    health_pb2_grpc.add_HealthServicer_to_server(checks, server)
    reflection.enable_server_reflection(
        [*services, health.SERVICE_NAME, reflection.SERVICE_NAME], server
    )
    port = _bind(server, endpoint)
    server.start()
    try:
        yield replace(endpoint, port=port)
    finally:
        checks.enter_graceful_shutdown()
        server.stop(DRAIN_SECONDS).wait()


def _bind(server: grpc.Server, endpoint: Endpoint) -> int:
    try:
        if not (tls := endpoint.tls):
            return server.add_insecure_port(str(endpoint))
        credentials = grpc.ssl_server_credentials(
            [(tls.key.read_bytes(), tls.certificate.read_bytes())],
            tls.client_ca.read_bytes() if tls.client_ca else None,
            require_client_auth=tls.client_ca is not None,
        )
        return server.add_secure_port(str(endpoint), credentials)
    except RuntimeError:
        raise OSError(f"cannot listen on {endpoint}: is the port in use?") from None


def _handler(gate: Gate, rpc: Rpc) -> "grpc.RpcMethodHandler[Any, Any]":
    def unary(request: Message, context: grpc.ServicerContext) -> Any:
        try:
            return gate.answer(rpc, _caller(context), lambda: request)
        except Status as status:
            _abort(context, status)

    def streaming(request: Message, context: grpc.ServicerContext) -> Iterator[Message]:
        try:
            yield from gate.stream(rpc, _caller(context), lambda: request)
        except Status as status:
            _abort(context, status)

    def relaying(requests: Iterator[Message], context: grpc.ServicerContext) -> Iterator[Message]:
        try:
            yield from gate.relay(rpc, _caller(context), _until_gone(requests))
        except Status as status:
            _abort(context, status)

    coders = rpc.request.FromString, rpc.response.SerializeToString
    if rpc.method.client_streaming:
        return grpc.stream_stream_rpc_method_handler(relaying, *coders)
    if rpc.method.server_streaming:
        return grpc.unary_stream_rpc_method_handler(streaming, *coders)
    return grpc.unary_unary_rpc_method_handler(unary, *coders)


def _until_gone(requests: Iterator[Message]) -> Iterator[Message]:
    with suppress(grpc.RpcError):
        yield from requests


def _caller(context: grpc.ServicerContext) -> Caller:
    return Caller(dict(context.invocation_metadata()), context.is_active)


def _abort(context: grpc.ServicerContext, status: Status) -> NoReturn:
    # The message travels twice in metadata, which clients cap at 8 KiB.
    message = str(status).encode()[:1000].decode(errors="ignore")
    rich = status_pb2.Status(code=status.code.value[0], message=message)
    rich.details.add().Pack(status.detail())
    context.abort_with_status(rpc_status.to_status(rich))
