"""The gRPC transport."""

from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import Any, NoReturn

import grpc
from google.protobuf.message import Message
from google.rpc import status_pb2
from grpc_health.v1 import health
from grpc_reflection.v1alpha import reflection
from grpc_status import rpc_status

from eigengate.server.admission.gate import Caller, Gate
from eigengate.server.api import RPCS
from eigengate.server.api.service import Rpc
from eigengate.server.api.status import Status
from eigengate.server.errors import Cancelled
from eigengate.server.transport.bodies import Body
from eigengate.server.transport.endpoint import DRAIN_SECONDS, MAX_MESSAGE_BYTES, Endpoint
from eigengate.server.transport.health import Health

# A reply with less time than this left would reach a caller who has given up.
_REPLY_SECONDS = 0.02


@contextmanager
def serving(gate: Gate, endpoint: Endpoint) -> Iterator[Endpoint]:
    """Serves while the block runs, and yields where. On leaving, calls under way finish."""
    server = grpc.server(
        ThreadPoolExecutor(8, "reflection"),  # Every other call runs on the threads of its lane.
        options=[
            ("grpc.so_reuseport", 0),  # Or a second server shares the port without a word.
            ("grpc.max_receive_message_length", MAX_MESSAGE_BYTES),
            ("grpc.keepalive_time_ms", 60_000),  # Frees the streams of callers who vanished.
            # Clients find a dead connection by their own pings, which gRPC punishes by default.
            ("grpc.keepalive_permit_without_calls", 1),
            ("grpc.http2.max_ping_strikes", 0),
        ],
    )
    services: dict[str, dict[str, grpc.RpcMethodHandler[Any, Any]]] = defaultdict(dict)
    for rpc in RPCS:
        services[rpc.method.containing_service.full_name][rpc.method.name] = _handler(gate, rpc)
    checks = Health(gate.services, list(services))
    for name, handlers in services.items():
        server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler(name, handlers)])
        server.add_registered_method_handlers(name, handlers)  # Looked up faster.
    server.add_generic_rpc_handlers([checks.handler()])
    reflection.enable_server_reflection(
        [*services, health.SERVICE_NAME, reflection.SERVICE_NAME], server
    )
    port = _bind(server, endpoint)
    server.start()
    try:
        with checks.upkeep:
            yield replace(endpoint, port=port)
    finally:
        checks.stop()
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
    """Every request is taken as a stream of bytes. gRPC would otherwise wait for it, and parse it,
    before the gate has seen a key."""
    lane = gate.lane(rpc)

    def receive(bodies: Iterator[bytes], context: grpc.ServicerContext) -> Body:
        data = lane.arrivals.receive(lambda: next(_until_gone(bodies), None), context.cancel)
        if data is None:
            raise Cancelled("CANCELLED", "the call ended without a request")
        return Body(data, rpc.request)

    def unary(bodies: Iterator[bytes], context: grpc.ServicerContext) -> Any:
        try:
            return gate.answer(rpc, _caller(context), lambda: receive(bodies, context))
        except Status as status:
            _abort(context, status)

    def streaming(bodies: Iterator[bytes], context: grpc.ServicerContext) -> Iterator[Message]:
        try:
            if rpc.method.client_streaming:
                requests = map(partial(Body, kind=rpc.request), _until_gone(bodies))
                yield from gate.relay(rpc, _caller(context), requests)
            else:
                yield from gate.stream(rpc, _caller(context), lambda: receive(bodies, context))
        except Status as status:
            _abort(context, status)

    # gRPC runs a handler that has this attribute on that pool.
    vars(unary)["experimental_thread_pool"] = vars(streaming)["experimental_thread_pool"] = (
        lane.pool
    )
    if rpc.method.server_streaming:
        return grpc.stream_stream_rpc_method_handler(
            streaming, None, rpc.response.SerializeToString
        )
    return grpc.stream_unary_rpc_method_handler(unary, None, rpc.response.SerializeToString)


def _until_gone(bodies: Iterator[bytes]) -> Iterator[bytes]:
    with suppress(grpc.RpcError):
        yield from bodies


def _caller(context: grpc.ServicerContext) -> Caller:
    def is_awaited() -> bool:
        return context.is_active() and context.time_remaining() > _REPLY_SECONDS

    return Caller(dict(context.invocation_metadata()), is_awaited)


def _abort(context: grpc.ServicerContext, status: Status) -> NoReturn:
    if status.code is grpc.StatusCode.CANCELLED and context.time_remaining() <= _REPLY_SECONDS:
        # A call is given up just before its deadline, so its caller may still read this.
        status = Status(
            grpc.StatusCode.DEADLINE_EXCEEDED, "DEADLINE_EXCEEDED", "the deadline has passed"
        )
    # The message travels twice in metadata, which clients cap at 8 KiB.
    message = str(status).encode()[:1000].decode(errors="ignore")
    rich = status_pb2.Status(code=status.code.value[0], message=message)
    rich.details.add().Pack(status.detail())
    context.abort_with_status(rpc_status.to_status(rich))
