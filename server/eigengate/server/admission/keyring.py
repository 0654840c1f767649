"""Which API key a call carries."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import sqlalchemy as sa

from eigengate.server.errors import bad_key, bad_link
from eigengate.store.database import Database
from eigengate.store.errors import NotFound
from eigengate.store.records import invitations, keys
from eigengate.store.records.invitations import Invitation
from eigengate.store.records.keys import Key, Scope


class Keyring:
    """`first_key` is the admin key that this server was configured with, if any.

    No other configured key works here, so that changing the configuration retires the old one.
    """

    def __init__(self, database: Database, first_key: str | None) -> None:
        self._database = database
        self._first_digest = keys.digest(first_key) if first_key else None

    def authenticate(self, headers: Mapping[str, Any]) -> Key:
        if digest := _digest(headers):
            with suppress(NotFound):
                key = self._database.confirm(keys.with_digest, digest)
                retired = key.configured and self._first_digest not in (None, digest)
                if key.works and not retired:
                    return key
        raise bad_key()

    def invited(self, headers: Mapping[str, Any]) -> Invitation:
        invitation = self._database.confirm(invitations.with_digest, _digest(headers))
        if not (invitation and invitation.works):
            raise bad_link()
        return invitation


def _digest(headers: Mapping[str, Any]) -> str:
    scheme, _, secret = headers.get("authorization", "").partition(" ")
    return keys.digest(secret.strip()) if scheme.lower() == "bearer" else ""


def register_first(database: Database, secret: str) -> None:
    """Makes a server's configured secret an admin key, unless it is known, and perhaps revoked."""
    try:
        database.confirm(keys.with_digest, keys.digest(secret))
    except NotFound:
        # Servers that start together may all get here.
        with suppress(sa.exc.IntegrityError), database.write() as connection:
            keys.create(connection, secret, "first admin key", [Scope.ADMIN], configured=True)
