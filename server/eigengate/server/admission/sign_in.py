"""The code in a sign-in link. It is printed, and so may be logged, which a key must never be."""

import hmac
import secrets
import threading
import time

from eigengate.store.records.keys import Key, Scope

_SECONDS = 30 * 60


class SignInCode:
    """Stands for an admin key in one SignIn call to this process, soon after its start."""

    def __init__(self) -> None:
        self.text = secrets.token_urlsafe(24)
        self._expires_at = time.time() + _SECONDS
        self._unused = threading.Lock()

    def redeem(self, authorization: str) -> Key | None:
        if (
            hmac.compare_digest(authorization.encode(), f"Bearer {self.text}".encode())
            and time.time() < self._expires_at
            and self._unused.acquire(blocking=False)
        ):
            return Key("sign-in-link", "", frozenset([Scope.ADMIN]), frozenset(), False, 0)
        return None
