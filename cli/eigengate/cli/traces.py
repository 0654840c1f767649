"""OpenTelemetry's traces. They are off unless its standard variables say where to send them."""

import os
import sys
from contextlib import ExitStack
from importlib.metadata import entry_points

_ENDPOINTS = "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", "OTEL_EXPORTER_OTLP_ENDPOINT"
_PROTOCOLS = "OTEL_EXPORTER_OTLP_TRACES_PROTOCOL", "OTEL_EXPORTER_OTLP_PROTOCOL"
_OTLP = {"http/protobuf": "otlp_proto_http", "grpc": "otlp_proto_grpc"}


def configure(stack: ExitStack) -> None:
    """What is still unsent goes when the `stack` closes."""
    usual = "otlp" if any(map(os.environ.get, _ENDPOINTS)) else "none"
    names = {name.strip() for name in (os.environ.get("OTEL_TRACES_EXPORTER") or usual).split(",")}
    if "none" in names:
        return
    from opentelemetry import trace
    from opentelemetry.sdk.resources import Resource
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor

    resource = Resource.create()
    if str(resource.attributes["service.name"]).startswith("unknown_service"):
        resource = Resource.create({"service.name": "eigengate"})
    provider = TracerProvider(resource=resource, shutdown_on_exit=False)
    protocol = next(filter(None, map(os.environ.get, _PROTOCOLS)), "http/protobuf")
    for name in (_OTLP.get(protocol, protocol) if one == "otlp" else one for one in names):
        if not (found := entry_points(group="opentelemetry_traces_exporter", name=name)):
            sys.exit(f"error: there is no OpenTelemetry exporter for {name!r}")
        provider.add_span_processor(BatchSpanProcessor(found[name].load()()))
    trace.set_tracer_provider(provider)
    stack.callback(provider.shutdown)
