"""A span for each call. It holds no name, id or message, as erasure could not follow those."""

from collections.abc import Mapping
from typing import Any

from grpc import StatusCode
from opentelemetry import propagate, trace

_TRACER = trace.get_tracer("eigengate")
_FAULTS = StatusCode.INTERNAL, StatusCode.UNAVAILABLE, StatusCode.DATA_LOSS


def begin(method: str, headers: Mapping[str, Any]) -> trace.Span | None:
    """None while traces are off."""
    if isinstance(trace.get_tracer_provider(), trace.ProxyTracerProvider):
        return None
    parent = propagate.extract(headers)
    return _TRACER.start_span(method, parent, trace.SpanKind.SERVER, {"rpc.method": method})


def end(span: trace.Span, code: StatusCode, reason: str | None, key_id: str | None) -> None:
    known = {
        "rpc.response.status_code": code.name,
        "eigengate.reason": reason,
        "eigengate.key_id": key_id,
    }
    span.set_attributes({name: value for name, value in known.items() if value})
    if code in _FAULTS:
        span.set_status(trace.StatusCode.ERROR)
    span.end()
