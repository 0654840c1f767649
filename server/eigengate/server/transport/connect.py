"""The Connect transport: the same calls as HTTP POSTs, in JSON, binary or a form."""

import asyncio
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
from google.protobuf.message import Message
from protobuf import wkt
from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from eigengate.server.admission.gate import Caller, Gate
from eigengate.server.api import RPCS
from eigengate.server.api.service import Rpc
from eigengate.server.api.status import Status, status_of
from eigengate.server.errors import (
    Refusal,
)
from eigengate.server.transport.bodies import Body, parse_binary, too_large
from eigengate.server.transport.endpoint import MAX_MESSAGE_BYTES
from eigengate.server.transport.forms import FORM, parse_form
from eigengate.server.transport.json_bodies import parse_json, write_json

# Base64 spends four bytes on three; the rest is for line breaks and field names.
_MAX_BODY_BYTES = MAX_MESSAGE_BYTES * 3 // 2
# Up to here, reading a stranger's body costs less than looking up every key twice.
_SMALL_BODY_BYTES = 256 << 10
_UNARY_TYPES = ("application/json", "application/proto", FORM)
_STREAM_TYPES = ("application/connect+json", "application/connect+proto")
_GRPC_WEB_TYPES = tuple(f"application/grpc-web{codec}" for codec in ("", "+json", "+proto"))

Context = RequestContext[Any, Any]


def routes(gate: Gate) -> list[Route]:
    messages: Any = _Application(gate)
    forms = _Forms(gate)
    message = "this call streams both ways, which takes gRPC; send one request at a time instead"
    refusal = JSONResponse(
        {"code": "unimplemented", "message": message}, 501, {"eigengate-reason": "GRPC_ONLY"}
    )
    return [
        Route(rpc.path, refusal if rpc.method.client_streaming else _Call(rpc, messages, forms))
        for rpc in RPCS
    ] + [Route("/eigengate.v1.{method:path}", messages)]


@dataclass(frozen=True)
class _Call:
    """Hands a request to the application for its content type, or says which types there are."""

    rpc: Rpc
    messages: Any
    forms: Any

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        kind = Headers(scope=scope).get("content-type", "").partition(";")[0].strip().lower()
        accepted = _STREAM_TYPES if self.rpc.method.server_streaming else _UNARY_TYPES
        if scope["method"] == "POST" and kind not in (*accepted, *_GRPC_WEB_TYPES):
            application = _unsupported(kind, accepted)
        else:
            application = self.forms if kind == FORM else self.messages
        await application(scope, receive, send)


def _unsupported(kind: str, accepted: tuple[str, ...]) -> Any:
    given = f"is {kind[:100]}" if kind else "is missing"
    message = f"the Content-Type {given}; this call takes {' or '.join(accepted)}"
    if FORM in accepted:
        message += ". With curl, use -F NAME=VALUE and -F NAME=@FILE, or --json, in place of -d"
    return JSONResponse(
        {"code": "invalid_argument", "message": message}, 415, {"accept-post": ", ".join(accepted)}
    )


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


_FORMATS = [
    _Format("json", parse_json, write_json),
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
            rpc.check_size(int(length or 0))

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


class _Forms(_Application):
    """Connect takes a form for JSON, and so reads, limits and answers it as it does JSON."""

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        headers = MutableHeaders(scope=scope)
        headers["content-type"] = f"application/json;{headers['content-type'].partition(';')[2]}"
        await super().__call__(scope, receive, send)

    async def _answer(self, rpc: Rpc, body: Any, ctx: Context) -> bytes:
        body.parse = partial(parse_form, ctx.request_headers["content-type"])
        return await super()._answer(rpc, body, ctx)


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
        self._readable = wkt.Struct.from_json(write_json(info))

    def value(self, *_: object) -> Any:
        return self._readable
