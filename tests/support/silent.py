"""Callers who begin a call and send no request."""

import threading
from contextlib import contextmanager

import grpc


@contextmanager
def silent_callers(address, path, count, key=None):
    metadata, over = [("authorization", f"Bearer {key}")] if key else [], threading.Event()

    def nothing():
        over.wait()
        yield from ()

    with grpc.insecure_channel(address, options=[("grpc.enable_http_proxy", 0)]) as channel:
        start = channel.stream_unary(path).future
        calls = [start(nothing(), metadata=metadata) for _ in range(count)]
        try:
            yield calls
        finally:
            for call in calls:
                call.cancel()
            over.set()
