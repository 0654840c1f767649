"""The HTTP port: the API, the console, probes and metrics."""

import mimetypes
import socket
import ssl
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import uvicorn
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from eigengate.server.admission.gate import Gate
from eigengate.server.operators.sessions import Sessions
from eigengate.server.transport import connect, oidc
from eigengate.server.transport.endpoint import DRAIN_SECONDS, Endpoint

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data: blob:; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'"
)
_CONSOLE_HEADERS = {
    "content-security-policy": _POLICY,
    "x-content-type-options": "nosniff",
    "referrer-policy": "no-referrer",
    "cache-control": "no-cache",
}


class _Server(uvicorn.Server):
    """Stops taking calls as soon as the gRPC port does."""

    def __init__(self, config: uvicorn.Config, draining: threading.Event) -> None:
        super().__init__(config)
        self._draining = draining

    async def on_tick(self, counter: int) -> bool:
        return await super().on_tick(counter) or self._draining.is_set()


class _Console(StaticFiles):
    def __init__(self) -> None:
        # Windows takes these from its registry, where some programs have set them to plain text.
        for suffix, kind in {".js": "text/javascript", ".css": "text/css"}.items():
            mimetypes.add_type(kind, suffix)
        super().__init__(directory=Path(__file__).parents[1] / "console", html=True)

    def file_response(self, *args: Any, **kwargs: Any) -> Response:
        response = super().file_response(*args, **kwargs)
        response.headers.update(_CONSOLE_HEADERS)
        return response


def _application(gate: Gate, sessions: Sessions | None) -> Starlette:
    async def alive(_: Request) -> Response:
        return PlainTextResponse("ok\n")

    def ready(_: Request) -> Response:
        if obstacle := gate.services.readiness.ask():
            return PlainTextResponse(f"not ready: {obstacle}\n", 503)
        return PlainTextResponse("ready\n")

    def measured(_: Request) -> Response:
        return Response(generate_latest(), media_type=CONTENT_TYPE_LATEST)

    routes = [Route("/healthz", alive), Route("/readyz", ready), Route("/metrics", measured)]
    routes += oidc.routes(sessions)
    return Starlette(routes=[*connect.routes(gate), *routes, Mount("/", _Console())])


@contextmanager
def serving(gate: Gate, endpoint: Endpoint, sessions: Sessions | None) -> Iterator[Endpoint]:
    """Serves while the block runs, and yields where. On leaving, calls under way finish."""
    tls = endpoint.tls
    client_ca = tls.client_ca if tls else None
    config = uvicorn.Config(
        _application(gate, sessions),
        lifespan="off",
        ws="none",
        log_config=None,
        access_log=False,
        server_header=False,
        timeout_graceful_shutdown=DRAIN_SECONDS,
        ssl_certfile=tls.certificate if tls else None,
        ssl_keyfile=tls.key if tls else None,
        ssl_ca_certs=str(client_ca) if client_ca else None,
        ssl_cert_reqs=ssl.CERT_REQUIRED if client_ca else ssl.CERT_NONE,
    )
    try:
        config.load()
    except OSError as error:
        raise OSError(f"cannot use the TLS files: {error}") from None
    try:
        family = socket.AF_INET6 if ":" in endpoint.host else socket.AF_INET
        listener = socket.create_server(
            (endpoint.host, endpoint.port),
            family=family,
            backlog=1024,
            # As gRPC does.
            dualstack_ipv6=endpoint.host == "::" and socket.has_dualstack_ipv6(),
        )
    except OSError as error:
        raise OSError(f"cannot listen on {endpoint}: {error.strerror}; see --http-port") from None
    # Accepted sockets inherit this; without it, a reply's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    server = _Server(config, gate.services.draining)
    thread = threading.Thread(target=server.run, args=([listener],), name="http")
    thread.start()
    try:
        yield replace(endpoint, port=listener.getsockname()[1])
    finally:
        server.should_exit = True
        thread.join()
