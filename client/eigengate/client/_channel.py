"""What the blocking and the asyncio transport share: a channel's RPCs, and the retry clock."""

import time
from collections.abc import Callable
from typing import Any

import grpc
from google.protobuf.message_factory import GetMessageClass

from eigengate.client import _connection
from eigengate.client.errors import EigengateError, from_status
from eigengate.v1 import (
    audit_pb2,
    compression_pb2,
    doors_pb2,
    gallery_pb2,
    invitations_pb2,
    keys_pb2,
    recognition_pb2,
    webhooks_pb2,
)

_PROTOCOL = (
    invitations_pb2,
    audit_pb2,
    compression_pb2,
    doors_pb2,
    gallery_pb2,
    keys_pb2,
    recognition_pb2,
    webhooks_pb2,
)


class Attempts:
    """The deadline and the retries of one call."""

    def __init__(self, retry_safe: bool, timeout: float, retry_for: float) -> None:
        start = time.monotonic()
        self._retry_safe = retry_safe
        self._deadline = start + timeout
        self._last_retry = start + min(timeout, retry_for)
        self._failed = 0

    def left(self) -> float:
        return self._deadline - time.monotonic()

    def pause(self, error: EigengateError) -> float:
        """Return the seconds to wait before the next attempt, or raise `error` to give up."""
        left = self._last_retry - time.monotonic()
        pause = _connection.retry_pause(error, self._retry_safe, self._failed, left)
        if pause is None:
            raise error from None
        self._failed += 1
        return pause


class Channel:
    """One connection, with the key and the deadlines."""

    def __init__(
        self,
        address: str,
        api_key: str | None,
        timeout: float,
        stream_timeout: float,
        retry_for: float,
        tls: _connection.Tls | bool | None,
    ) -> None:
        self._address = address
        self._metadata = _connection.authorization(api_key)
        self._credentials = _connection.credentials(address, tls)
        self._stream_timeout = stream_timeout
        self._retry_for = retry_for
        self._channel: Any = None
        self._methods: dict[str, Callable[..., Any]] = {}
        self.timeout = timeout
        self.closed = False
        self._prepare()

    def _prepare(self) -> None:
        """Do whatever cannot wait for the first call."""

    def _open(self, library: Any) -> None:
        """Make the channel with `grpc` or `grpc.aio`, and bind every RPC by its name."""
        options = _connection.channel_options(self._address)
        self._channel = (
            library.secure_channel(self._address, self._credentials, options)
            if self._credentials
            else library.insecure_channel(self._address, options)
        )
        binders = {
            (False, False): self._channel.unary_unary,
            (False, True): self._channel.unary_stream,
            (True, True): self._channel.stream_stream,
        }
        for module in _PROTOCOL:
            for service in module.DESCRIPTOR.services_by_name.values():
                for method in service.methods:
                    bind = binders[method.client_streaming, method.server_streaming]
                    self._methods[method.name] = bind(
                        f"/{service.full_name}/{method.name}",
                        GetMessageClass(method.input_type).SerializeToString,
                        GetMessageClass(method.output_type).FromString,
                    )

    def start(self, method: str, request: object, timeout: float | None) -> Any:
        """Begin an RPC, and return whatever gRPC does."""
        if self.closed:
            raise EigengateError("the client is closed", code=grpc.StatusCode.CANCELLED)
        return self._methods[method](request, timeout=timeout, metadata=self._metadata)

    def error(self, failure: grpc.RpcError) -> EigengateError:
        trailers: Any = failure.trailing_metadata() or ()
        return from_status(self._address, failure.code(), failure.details() or "", trailers)
