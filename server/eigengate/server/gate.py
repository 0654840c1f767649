"""What every call passes through, whatever its transport."""

import hmac
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from grpc import StatusCode

from eigengate.server.call import Call, Services
from eigengate.server.errors import Refusal, refusal


class Gate:
    def __init__(self, services: Services, key: str) -> None:
        self._services = services
        self._expected = f"Bearer {key}".encode()

    @contextmanager
    def admit(self, authorization: str, is_awaited: Callable[[], bool]) -> Iterator[Call]:
        """Checks the key, and lets nothing but a `Refusal` out of the block."""
        try:
            if not hmac.compare_digest(authorization.encode(), self._expected):
                message = "send a valid API key as 'authorization: Bearer KEY'"
                raise Refusal(StatusCode.UNAUTHENTICATED, "BAD_KEY", message)
            yield Call(self._services, is_awaited)
        except Exception as error:
            raise refusal(error) from None
