"""An operator's session: a key that lasts a few minutes, and is renewed if the provider agrees.

What one step must remember for the next is a sealed ticket that the browser's tab holds. So any
server can take any step, and the provider's tokens are stored nowhere.
"""

import base64
import hmac
import json
import time
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from eigengate.server.errors import Forbidden, Unauthenticated, sign_in_refused
from eigengate.store import sealing
from eigengate.store.database import Database
from eigengate.store.errors import StoreError
from eigengate.store.records import audit, keys

if TYPE_CHECKING:  # Authlib and Pydantic are slow to load, and most servers have no provider.
    from eigengate.server.operators.provider import Identity, Provider
    from eigengate.server.operators.settings import Rights

_SIGN_IN_SECONDS = 10 * 60
_SESSION_SECONDS = 12 * 3600

Reply = dict[str, object]


class Sessions:
    def __init__(self, database: Database, provider: "Provider") -> None:
        self._database, self._provider, self._settings = database, provider, provider.settings

    def begin(self) -> Reply:
        begun = self._provider.begin()
        url = begun.pop("url")
        return {"url": url, "ticket": self._ticket("begun", begun, time.time() + _SIGN_IN_SECONDS)}

    def finish(self, ticket: str, code: str, state: str) -> Reply:
        begun = self._opened("begun", ticket)
        if not hmac.compare_digest(keys.digest(begun["state"]), keys.digest(state)):
            raise sign_in_refused("its state is not the one that this tab began with")
        identity, secret = self._provider.redeem(code, begun), keys.new_secret()
        rights = self._rights(identity)
        with self._database.write() as connection:
            key = keys.create(
                connection,
                secret,
                identity.name,
                rights.scopes,
                rights.galleries,
                doors=rights.doors,
                expires_at=time.time() + self._settings.recheck_seconds,
                operator=identity.name,
            )
            whom = {name: identity.grant["claims"][name] for name in ("iss", "sub")}
            audit.add(connection, audit.Kind.SIGNED_IN, key.id, whom | _plain(rights))
        session = {"key": key.id, "rights": _plain(rights), "until": time.time() + _SESSION_SECONDS}
        return {"secret": secret, **self._renewal(session, identity)}

    def renew(self, ticket: str) -> Reply:
        """A session ends if its rights have changed at all."""
        session = self._opened("session", ticket)
        try:
            identity = self._provider.again(session["grant"])
            if _plain(self._rights(identity)) != session["rights"]:
                raise sign_in_refused("your rights have changed")
        except (Unauthenticated, Forbidden):
            with self._database.write() as connection:
                keys.extend(connection, session["key"], time.time())
            raise
        until = min(time.time() + self._settings.recheck_seconds, session["until"])
        with self._database.write() as connection:
            if not keys.extend(connection, session["key"], until):
                raise sign_in_refused("the session has ended")
        return self._renewal(session, identity)

    def _rights(self, identity: "Identity") -> "Rights":
        if rights := self._settings.rights_of(identity.groups):
            return rights
        raise Forbidden("NO_MAPPED_GROUP", f"{identity.name!r} is in no group that may sign in")

    def _renewal(self, session: Mapping[str, Any], identity: "Identity") -> Reply:
        ticket = self._ticket("session", {**session, "grant": identity.grant}, session["until"])
        renews = identity.grant["refresh_token"]
        return {"ticket": renews and ticket, "seconds": self._settings.recheck_seconds}

    def _ticket(self, purpose: str, content: Mapping[str, object], until: float) -> str:
        with self._database.read() as connection:
            key_id = sealing.state(connection).key_id
        text = json.dumps({**content, "until": until}).encode()
        return base64.b64encode(self._database.sealer.seal(key_id, text, purpose)).decode()

    def _opened(self, purpose: str, ticket: str) -> dict[str, Any]:
        try:
            content = json.loads(self._database.sealer.unseal(base64.b64decode(ticket), purpose))
        except (ValueError, StoreError):
            raise sign_in_refused("it was not begun on this server") from None
        if time.time() >= content["until"]:
            raise sign_in_refused("it has expired")
        return dict(content)


def _plain(rights: "Rights") -> dict[str, list[str]]:
    return {name: sorted(values) for name, values in rights}
