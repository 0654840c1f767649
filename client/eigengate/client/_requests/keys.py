"""The requests and replies of API keys."""

from collections.abc import Iterable
from datetime import date
from functools import partial

from eigengate.client import results
from eigengate.client._requests.enums import (
    SCOPE,
)
from eigengate.client._requests.replies import read
from eigengate.client._requests.rpc import (
    Page,
    Request,
    invalid,
    listing,
    message,
    moment,
    nothing,
    several,
)
from eigengate.v1 import keys_pb2


def create_key(
    name: str,
    scopes: Iterable[str],
    galleries: Iterable[str],
    door: str | None,
    doors: Iterable[str] | None,
    until: date | None,
    rate: float | None,
) -> Request[results.NewKey]:
    numbers = [SCOPE.to_wire(scope, "INVALID_REQUEST") for scope in several(scopes)]
    watched = several(doors)
    if doors is not None and not watched:
        raise invalid("name at least one door, or pass None for every event")
    request = message(
        keys_pb2.CreateKeyRequest,
        name=name,
        scopes=numbers,
        galleries=several(galleries),
        door=door,
        doors=watched,
        expire_time=moment("until", until),
        calls_per_second=rate,
    )
    return Request("CreateKey", request, partial(read, results.NewKey))


def list_keys(token: str) -> Request[Page[results.Key]]:
    return listing(
        "ListKeys",
        keys_pb2.ListKeysRequest,
        lambda reply: [read(results.Key, one) for one in reply.keys],
        token,
    )


def revoke_key(key_id: str) -> Request[None]:
    request = message(keys_pb2.RevokeKeyRequest, key_id=key_id)
    return Request("RevokeKey", request, nothing, retry_safe=True)


def get_sealing() -> Request[results.Sealing]:
    return Request("GetSealing", keys_pb2.GetSealingRequest(), _sealing, retry_safe=True)


def rotate_sealing_key() -> Request[results.Sealing]:
    return Request("RotateSealingKey", keys_pb2.RotateSealingKeyRequest(), _sealing)


def _sealing(reply: keys_pb2.GetSealingResponse) -> results.Sealing:
    return read(results.Sealing, reply.sealing)
