"""The Connect transport: the same calls as HTTP POSTs, in JSON or binary."""

import asyncio
import json
import string
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

from connectrpc.code import Code
from connectrpc.errors import ConnectError, ErrorDetail
from connectrpc.method import IdempotencyLevel, MethodInfo, StreamType
from connectrpc.request import RequestContext
from connectrpc.server import ConnectASGIApplication, Endpoint
from google.protobuf import json_format
from google.protobuf.message import Message
from protobuf import wkt
from starlette.responses import JSONResponse
from starlette.routing import Route

from eigengate.server.admission.gate import Caller, Gate
from eigengate.server.api import RPCS
from eigengate.server.api.service import Rpc
from eigengate.server.api.status import Status, status_of
from eigengate.server.errors import (
    Refusal,
)
from eigengate.server.transport.bodies import MAX_VALUES, Body, parse_binary, too_large
from eigengate.server.transport.endpoint import MAX_MESSAGE_BYTES

# Base64 spends four bytes on three; the rest is for line breaks and field names.
_MAX_BODY_BYTES = MAX_MESSAGE_BYTES * 3 // 2
# Up to here, reading a stranger's body costs less than looking up every key twice.
_SMALL_BODY_BYTES = 256 << 10
_BASE64 = (string.ascii_letters + string.digits + "+/-_\r\n").encode()

Context = RequestContext[Any, Any]


def routes(gate: Gate) -> list[Route]:
    application: Any = _Application(gate)
    message = "this call streams both ways, which takes gRPC; send one request at a time instead"
    refusal = JSONResponse(
        {"code": "unimplemented", "message": message}, 501, {"eigengate-reason": "GRPC_ONLY"}
    )
    return [
        *(Route(rpc.path, refusal) for rpc in RPCS if rpc.method.client_streaming),
        Route("/eigengate.v1.{method:path}", application),
    ]


@dataclass(frozen=True)
class _Format:
    """A codec that leaves the work to `_Body`, so that a large message holds up no other call."""

    label: str
    parse: Callable[[bytes, Message], object]
    write: Callable[[Message], bytes]

    def name(self) -> str:
        return self.label

    def decode(self, data: bytes | bytearray, message_class: Any) -> Any:
        return _Body(bytes(data), message_class, self.parse, self.write)

    def encode(self, message: bytes) -> bytes:
        return message


def _write_binary(message: Message) -> bytes:
    return message.SerializeToString()


@dataclass
class _Body(Body):
    write: Callable[[Message], bytes] = _write_binary


def _parse_json(data: bytes, message: Message) -> None:
    if len(data) > 2 * MAX_VALUES and sum(map(data.count, b",[{")) > MAX_VALUES:
        raise too_large()
    fields = json.loads(data)
    if not isinstance(fields, dict):
        raise ValueError("expected a JSON object")
    _check_base64(fields, message.DESCRIPTOR)
    json_format.ParseDict(fields, message)


def _check_base64(fields: dict[str, Any], descriptor: Any) -> None:
    """The parser would skip foreign characters, and so make noise of a path or a data: URL."""
    for field in descriptor.fields:
        given = fields.get(field.name, fields.get(field.json_name))
        for value in given if isinstance(given, list) else [given]:
            if field.message_type and isinstance(value, dict):
                _check_base64(value, field.message_type)
            elif field.type == field.TYPE_BYTES and isinstance(value, str):
                foreign = value.rstrip("=\r\n").encode().translate(None, _BASE64)
                if foreign:
                    raise ValueError(f"{field.name} is not base64: it holds {chr(foreign[0])!r}")


def _write_json(message: Message) -> bytes:
    fields = json_format.MessageToDict(message, always_print_fields_with_no_presence=True)
    return json.dumps(fields, separators=(",", ":"), ensure_ascii=False).encode()


_FORMATS = [
    _Format("json", _parse_json, _write_json),
    _Format("proto", parse_binary, _write_binary),
]


class _Application(ConnectASGIApplication[None]):
    path = "/"

    def __init__(self, gate: Gate) -> None:
        self._gate = gate
        self._rpcs = {rpc.path: rpc for rpc in RPCS if not rpc.method.client_streaming}
        super().__init__(
            service=None,
            endpoints=lambda _: {path: self._endpoint(rpc) for path, rpc in self._rpcs.items()},
            interceptors=[self],
            read_max_bytes=_MAX_BODY_BYTES,
            compressions=[],  # Pictures do not shrink, and a small body must stay small.
            codecs=_FORMATS,
        )

    async def on_start(self, ctx: Context) -> None:
        """Runs before the body is read."""
        length = ctx.request_headers.get("content-length")
        if length and int(length) <= _SMALL_BODY_BYTES:
            return
        rpc = self._rpcs[f"/{ctx.method.service_name}/{ctx.method.name}"]
        with _calling(ctx) as caller:
            await asyncio.wrap_future(
                self._gate.lane(rpc).pool.submit(self._gate.screen, rpc, caller)
            )
            if length and int(length) > _MAX_BODY_BYTES:
                raise too_large()

    async def on_end(self, token: None, ctx: Context, error: Exception | None, /) -> None:
        """Connect knows an interceptor by its having both methods."""

    def _endpoint(self, rpc: Rpc) -> Any:
        streams = rpc.method.server_streaming
        method = MethodInfo(
            name=rpc.method.name,
            service_name=rpc.method.containing_service.full_name,
            input=rpc.request,
            output=bytes,
            idempotency_level=IdempotencyLevel.UNKNOWN,
            stream_type=StreamType.SERVER_STREAM if streams else StreamType.UNARY,
        )
        if streams:
            return Endpoint.server_stream(method, partial(self._stream, rpc))
        return Endpoint.unary(method, partial(self._answer, rpc))

    async def _answer(self, rpc: Rpc, body: Any, ctx: Context) -> bytes:
        def work() -> Any:
            return body.write(self._gate.answer(rpc, caller, lambda: body))

        with _calling(ctx) as caller:
            return await asyncio.wrap_future(self._gate.lane(rpc).pool.submit(work))

    async def _stream(self, rpc: Rpc, body: Any, ctx: Context) -> AsyncIterator[bytes]:
        with _calling(ctx) as caller:
            replies = self._gate.stream(rpc, caller, lambda: body)
            written = map(body.write, replies)
            try:
                while True:
                    step = self._gate.lane(rpc).pool.submit(lambda: next(written, None))
                    if (reply := await asyncio.wrap_future(step)) is None:
                        return
                    yield reply
            finally:
                # A generator cannot be closed while a thread runs it.
                step.add_done_callback(lambda _: replies.close())


@contextmanager
def _calling(ctx: Context) -> Iterator[Caller]:
    """Connect cancels the block if the client leaves or its deadline passes."""
    awaited = True
    try:
        yield Caller(ctx.request_headers, lambda: awaited)
    except (Status, Refusal) as error:
        status = status_of(error)
        ctx.response_headers["eigengate-reason"] = status.reason
        code = Code[status.code.name.replace("CANCELLED", "CANCELED")]
        raise ConnectError(code, str(status)[:1000], [_Detail(status.detail())]) from None
    finally:
        awaited = False


class _Detail(ErrorDetail):
    """Connect shows a detail's `value` as JSON, in the member `debug`."""

    def __init__(self, info: Message) -> None:
        url = f"type.googleapis.com/{info.DESCRIPTOR.full_name}"
        super().__init__(wkt.Any(type_url=url, value=info.SerializeToString()))
        self._readable = wkt.Struct.from_json(_write_json(info))

    def value(self, *_: object) -> Any:
        return self._readable
