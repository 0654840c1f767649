"""The console's steps of a sign-in. They take no key, so they have a few threads of their own."""

from collections.abc import Callable

import anyio
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from eigengate.server.api.status import status_of
from eigengate.server.errors import Refusal, invalid, overloaded
from eigengate.server.operators.sessions import Reply, Sessions
from eigengate.store.errors import StoreError

_MOST_BYTES = 64 << 10
_RUNNING, _WAITING = 4, 64
_STATUSES = {"UNAUTHENTICATED": 401, "PERMISSION_DENIED": 403, "INVALID_ARGUMENT": 400}
_UNCACHED = {"cache-control": "no-store"}


def routes(sessions: Sessions | None) -> list[Route]:
    async def offered(_: Request) -> Response:
        return JSONResponse({"offered": sessions is not None}, headers=_UNCACHED)

    steps = [Route("/oidc", offered)]
    if sessions:
        steps += [
            _route("begin", sessions.begin),
            _route("finish", sessions.finish, "ticket", "code", "state"),
            _route("renew", sessions.renew, "ticket"),
        ]
    return steps


def _route(name: str, step: Callable[..., Reply], *fields: str) -> Route:
    threads = anyio.CapacityLimiter(_RUNNING)

    async def answer(request: Request) -> Response:
        try:
            if threads.statistics().tasks_waiting >= _WAITING:
                raise overloaded()
            try:
                given = await request.json()
                values = [str(given[field]) for field in fields]
            except (ValueError, LookupError, TypeError, RecursionError):
                raise invalid(f"expected a JSON object with {list(fields)}") from None
            reply = await anyio.to_thread.run_sync(step, *values, limiter=threads)
        except (Refusal, StoreError) as error:
            status = status_of(error)
            failure = {"code": status.code.name.lower(), "message": str(status)}
            return JSONResponse(failure, _STATUSES.get(status.code.name, 503))
        return JSONResponse(reply, headers=_UNCACHED)

    return Route(f"/oidc/{name}", answer, methods=["POST"], max_body_size=_MOST_BYTES)
