"""The gRPC transport."""

from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, NoReturn

import grpc
from google.protobuf.message import Message
from google.rpc import error_details_pb2, status_pb2
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection
from grpc_status import rpc_status

from eigengate.server.api import RPCS
from eigengate.server.api.service import Rpc
from eigengate.server.errors import Refusal
from eigengate.server.gate import Gate

MAX_MESSAGE_BYTES = 64 << 20
_DRAIN_SECONDS = 20.0
_THREADS = 32


@contextmanager
def serving(gate: Gate, host: str, port: int) -> Iterator[int]:
    """Serves while the block runs, and yields the port. On leaving, calls under way finish."""
    server = grpc.server(
        ThreadPoolExecutor(_THREADS, "grpc"),
        options=[
            ("grpc.so_reuseport", 0),  # Or a second server shares the port without a word.
            ("grpc.max_receive_message_length", MAX_MESSAGE_BYTES),
        ],
    )
    services: dict[str, dict[str, grpc.RpcMethodHandler[Any, Any]]] = defaultdict(dict)
    for rpc in RPCS:
        services[rpc.method.containing_service.full_name][rpc.method.name] = _handler(gate, rpc)
    server.add_generic_rpc_handlers(
        [grpc.method_handlers_generic_handler(*service) for service in services.items()]
    )
    checks = health.HealthServicer()
    for name in services:
        checks.set(name, health_pb2.HealthCheckResponse.SERVING)
    health_pb2_grpc.add_HealthServicer_to_server(checks, server)
    reflection.enable_server_reflection(
        [*services, health.SERVICE_NAME, reflection.SERVICE_NAME], server
    )
    try:
        port = server.add_insecure_port(f"[{host}]:{port}" if ":" in host else f"{host}:{port}")
    except RuntimeError:
        raise OSError(f"cannot listen on {host} port {port}: is it in use?") from None
    server.start()
    try:
        yield port
    finally:
        checks.enter_graceful_shutdown()
        server.stop(_DRAIN_SECONDS).wait()


def _handler(gate: Gate, rpc: Rpc) -> "grpc.RpcMethodHandler[Any, Any]":
    def unary(request: Message, context: grpc.ServicerContext) -> Any:
        try:
            with gate.admit(_authorization(context), context.is_active) as call:
                return rpc.handler(call, request)
        except Refusal as refusal:
            _abort(context, refusal)

    def streaming(request: Message, context: grpc.ServicerContext) -> Iterator[Message]:
        try:
            with gate.admit(_authorization(context), context.is_active) as call:
                yield from rpc.handler(call, request)
        except Refusal as refusal:
            _abort(context, refusal)

    coders = rpc.request.FromString, rpc.response.SerializeToString
    if rpc.method.server_streaming:
        return grpc.unary_stream_rpc_method_handler(streaming, *coders)
    return grpc.unary_unary_rpc_method_handler(unary, *coders)


def _authorization(context: grpc.ServicerContext) -> str:
    return next((str(v) for k, v in context.invocation_metadata() if k == "authorization"), "")


def _abort(context: grpc.ServicerContext, refusal: Refusal) -> NoReturn:
    # The message travels twice in metadata, which clients cap at 8 KiB.
    message = str(refusal).encode()[:1000].decode(errors="ignore")
    status = status_pb2.Status(code=refusal.code.value[0], message=message)
    status.details.add().Pack(
        error_details_pb2.ErrorInfo(reason=refusal.reason, domain="eigengate")
    )
    context.abort_with_status(rpc_status.to_status(status))
