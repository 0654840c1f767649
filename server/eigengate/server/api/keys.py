"""KeyService."""

from eigengate.server import api
from eigengate.server.access import keys, sealing
from eigengate.server.api import convert
from eigengate.server.api.service import Service
from eigengate.server.call import Call
from eigengate.store.records.keys import Key, Scope
from eigengate.store.sealing import State
from eigengate.v1 import keys_pb2 as pb

service = Service(pb.DESCRIPTOR)

_SCOPES = convert.Enumeration(Scope, pb.Scope.DESCRIPTOR)


@service.rpc()
def create_key(call: Call, request: pb.CreateKeyRequest) -> pb.CreateKeyResponse:
    scopes = [_SCOPES.member(scope) for scope in request.scopes]
    expires_at = convert.seconds(request.expire_time) if request.HasField("expire_time") else None
    rate = request.calls_per_second if request.HasField("calls_per_second") else None
    limits = request.galleries, request.door, expires_at, request.doors, rate
    key, secret = keys.create(call, request.name, scopes, *limits)
    return pb.CreateKeyResponse(key=_key(key), secret=secret)


@service.rpc()
def list_keys(call: Call, request: pb.ListKeysRequest) -> pb.ListKeysResponse:
    page = keys.page(call, convert.paging(request))
    return pb.ListKeysResponse(keys=map(_key, page.items), next_page_token=page.next_token)


@service.rpc()
def revoke_key(call: Call, request: pb.RevokeKeyRequest) -> pb.RevokeKeyResponse:
    keys.revoke(call, request.key_id)
    return pb.RevokeKeyResponse()


@service.rpc(takes_code=True)
def sign_in(call: Call, request: pb.SignInRequest) -> pb.SignInResponse:
    return pb.SignInResponse(secret=keys.sign_in(call))


@service.rpc(*Scope, confines_itself=True)
def sign_out(call: Call, request: pb.SignOutRequest) -> pb.SignOutResponse:
    if call.key.operator:
        keys.revoke(call, call.key.id)
    return pb.SignOutResponse()


@service.rpc(*Scope, confines_itself=True)
def get_own_key(call: Call, request: pb.GetOwnKeyRequest) -> pb.GetOwnKeyResponse:
    return pb.GetOwnKeyResponse(
        key=_key(call.key),
        methods=[rpc.path[1:] for rpc in api.RPCS if rpc.is_open_to(call.key)],
        neural_models=call.services.vision.embedder is not None,
        liveness_model=call.services.vision.attack_detector is not None,
    )


@service.rpc()
def get_sealing(call: Call, request: pb.GetSealingRequest) -> pb.GetSealingResponse:
    return pb.GetSealingResponse(sealing=_sealing(sealing.state(call)))


@service.rpc()
def rotate_sealing_key(
    call: Call, request: pb.RotateSealingKeyRequest
) -> pb.RotateSealingKeyResponse:
    return pb.RotateSealingKeyResponse(sealing=_sealing(sealing.rotate(call)))


def _sealing(state: State) -> pb.Sealing:
    return pb.Sealing(key_id=state.key_id, pending=bool(state.earlier))


def _key(key: Key) -> pb.Key:
    return pb.Key(
        key_id=key.id,
        name=key.name,
        scopes=sorted(map(_SCOPES.number, key.scopes)),
        galleries=sorted(key.galleries),
        create_time=convert.timestamp(key.created_at),
        revoke_time=convert.optional_timestamp(key.revoked_at),
        door=key.door or "",
        doors=sorted(key.doors),
        calls_per_second=key.calls_per_second,
        operator=key.operator or "",
        expire_time=convert.optional_timestamp(key.expires_at),
    )
