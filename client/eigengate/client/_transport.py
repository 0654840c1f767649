"""Runs calls over a blocking gRPC channel."""

import itertools
import time
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import grpc
from google.protobuf.message_factory import GetMessageClass

from eigengate.client import _connection
from eigengate.client._calls import Call, Page
from eigengate.client.errors import EigengateError, from_status
from eigengate.v1 import compression_pb2, gallery_pb2, keys_pb2, recognition_pb2

T = TypeVar("T")


class Transport:
    """One channel, with the key, the deadlines and the retries. Safe to share between threads."""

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
        self._timeout = timeout
        self._stream_timeout = stream_timeout
        self._retry_for = retry_for
        options, secure = (
            _connection.channel_options(address),
            _connection.credentials(address, tls),
        )
        self._channel = (
            grpc.secure_channel(address, secure, options)
            if secure
            else grpc.insecure_channel(address, options)
        )
        self._methods = _bind(self._channel)

    def close(self) -> None:
        self._methods = {}
        self._channel.close()

    def run(self, call: Call[T]) -> T:
        """Return the parsed reply of a unary call."""
        return call.parse(self._attempt(call, self._timeout, lambda reply: reply))

    def pages(self, page: Callable[[str], Call[Page[T]]]) -> Iterator[T]:
        """Yield the entries of a listing, fetching each page when it is reached."""
        token = ""
        while True:
            entries, token = self.run(page(token))
            yield from entries
            if not token:
                return

    def follow(self, call: Call[T], on_event: Callable[[T], object]) -> None:
        """Hand each parsed message of a stream to `on_event`."""

        def drain(stream: Any) -> None:
            try:
                for reply in stream:
                    on_event(call.parse(reply))
            finally:
                # An interrupted caller must not keep one of the server's threads.
                stream.cancel()

        self._attempt(call, self._stream_timeout, drain)

    def _attempt(self, call: Call[Any], timeout: float, receive: Callable[[Any], Any]) -> Any:
        method = self._methods.get(call.method)
        if method is None:
            raise EigengateError("the client is closed", code=grpc.StatusCode.CANCELLED)
        start = time.monotonic()
        last_retry = start + min(timeout, self._retry_for)
        for attempt in itertools.count():
            left = start + timeout - time.monotonic()
            try:
                return receive(method(call.request, timeout=left, metadata=self._metadata))
            except grpc.RpcError as failure:
                trailers: Any = failure.trailing_metadata() or ()
                error = from_status(
                    self._address, failure.code(), failure.details() or "", trailers
                )
            pause = _connection.retry_pause(
                error, call.retry_safe, attempt, last_retry - time.monotonic()
            )
            if pause is None:
                break
            time.sleep(pause)
        raise error


def _bind(channel: grpc.Channel) -> dict[str, Callable[..., Any]]:
    """Return every RPC of the protocol by its name."""
    methods: dict[str, Callable[..., Any]] = {}
    for module in (gallery_pb2, recognition_pb2, compression_pb2, keys_pb2):
        for service in module.DESCRIPTOR.services_by_name.values():
            for method in service.methods:
                bind = channel.unary_stream if method.server_streaming else channel.unary_unary
                methods[method.name] = bind(
                    f"/{service.full_name}/{method.name}",
                    GetMessageClass(method.input_type).SerializeToString,
                    GetMessageClass(method.output_type).FromString,
                )
    return methods
