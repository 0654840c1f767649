"""Managing API keys. `admission` enforces them."""

import time
from collections.abc import Collection

from eigengate.server.call import Call
from eigengate.server.errors import invalid
from eigengate.store.paging import Page, Paging
from eigengate.store.records import doors, keys
from eigengate.store.records.audit import Kind
from eigengate.store.records.keys import Key, Scope

_MAX_GALLERIES = _MAX_DOORS = 100
_SIGN_IN_SECONDS = 12 * 3600


def create(
    call: Call,
    name: str,
    scopes: Collection[Scope],
    galleries: Collection[str],
    door: str,
    expires_at: float | None = None,
    watched: Collection[str] = (),
    rate: float | None = None,
) -> tuple[Key, str]:
    if not scopes:
        raise invalid(f"a key needs at least one scope: {', '.join(Scope)}")
    if len(galleries) > _MAX_GALLERIES:
        raise invalid(f"a key is limited to at most {_MAX_GALLERIES} galleries")
    if door and set(scopes) != {Scope.DECIDE}:
        raise invalid("only a key whose one scope is decide can be bound to a door")
    if watched and (set(scopes) != {Scope.AUDIT} or len(watched) > _MAX_DOORS):
        raise invalid(
            f"only a key whose one scope is audit is limited to doors, up to {_MAX_DOORS}"
        )
    if expires_at is not None and expires_at <= time.time():
        raise invalid("the key's expire_time has passed already")
    if rate is not None and not 0.001 <= rate <= 1e9:
        raise invalid(f"calls_per_second must be from 0.001 to 1e9, not {rate}")
    secret = keys.new_secret()
    with call.writing() as connection:
        bound = doors.get(connection, door, lock=True).name if door else None
        names = [doors.get(connection, one, lock=True).name for one in sorted(watched)]
        key = keys.create(
            connection,
            secret,
            name,
            scopes,
            galleries,
            door=bound,
            expires_at=expires_at,
            doors=names,
            calls_per_second=rate,
        )
        powers = {"scopes": sorted(key.scopes), "galleries": sorted(key.galleries), "door": bound}
        limits = {"doors": sorted(key.doors), "expires": key.expires_at, "calls_per_second": rate}
        detail = {"key_id": key.id, "name": key.name, **powers, **limits}
        call.record(connection, Kind.KEY_CREATED, detail)
    return key, secret


def sign_in(call: Call) -> str:
    return create(call, "console sign-in", [Scope.ADMIN], (), "", time.time() + _SIGN_IN_SECONDS)[1]


def page(call: Call, paging: Paging) -> Page[Key]:
    with call.services.database.read() as connection:
        return keys.page(connection, paging)


def revoke(call: Call, key_id: str) -> None:
    with call.writing() as connection:
        key = keys.revoke(connection, key_id)
        call.record(connection, Kind.KEY_REVOKED, {"key_id": key.id, "name": key.name})
