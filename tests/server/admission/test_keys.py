"""Who may call what, over every RPC of the protocol."""

import grpc
import pytest

from eigengate.client import AuthenticationError, Client, PermissionDeniedError
from eigengate.server.api import RPCS
from tests.support.faces import THESIS

READS = {"GetGallery", "ListGalleries"}
CODEC = {"Compress", "Decompress", "Convert"}
# Written out, so that a new RPC or a wider scope has to be agreed to here.
ALLOWED = {
    "identify": {
        "Identify",
        "IdentifyStream",
        "Track",
        "Verify",
        "Compare",
        "Detect",
        *READS,
        *CODEC,
    },
    "enrol": {"Enroll", "EnrollStream", "CreatePerson", "GetPerson", "ListPeople", "DeletePerson"}
    | {"UpdatePerson", "ImportPeople", "GetFace", "ListFaces", "DeleteFace", "DeleteAdoptedFaces"}
    | {
        "Detect",
        "FindDuplicates",
        "FindMixedPeople",
        "MergePeople",
        "RenamePerson",
        "ListGroups",
        "ReadRoster",
    }
    | {"AddCard", "BlockCard", "UnblockCard", "WithdrawConsent", "MarkDifferent", "GetFaces"}
    | {f"{verb}Invitation" for verb in ("Create", "Get", "Approve", "Cancel")}
    | {"ListInvitations", "ListNeeds", "MatchPhotos"}
    | READS
    | CODEC,
    # Track too, if it names a door, as test_tracking.py checks.
    "decide": {"Decide", "ReportDoor", "ReportCamera"},
    "audit": {"ListGalleries", "ListDoors", "ListEvents", "WatchEvents", "ListAttendance"}
    | {"ExportEvents", "ExportAttendance", "ListRefused", "ListIncidents", "AcknowledgeIncident"},
    "admin": {rpc.method.name for rpc in RPCS}
    - {f"{verb}Invitation" for verb in ("Open", "Accept", "Decline")},
}
SHUT = {grpc.StatusCode.UNAUTHENTICATED, grpc.StatusCode.PERMISSION_DENIED}


def admitted(server, secret, gallery):
    """The RPCs that get past the gate with that key."""
    passed = set()
    with server.channel() as channel:
        for rpc in RPCS:
            request = rpc.request()
            if "gallery" in request.DESCRIPTOR.fields_by_name:
                request.gallery = gallery
            path = f"/{rpc.method.containing_service.full_name}/{rpc.method.name}"
            metadata = [("authorization", f"Bearer {secret}")]
            call = channel.stream_stream(path)(
                iter([request.SerializeToString()]), timeout=2, metadata=metadata
            )
            if _first(call) or call.code() not in SHUT:
                passed.add(rpc.method.name)
            call.cancel()
    return passed


def _first(call):
    try:
        return next(call) is not None
    except (grpc.RpcError, StopIteration):
        return False


def test_the_server_handles_every_rpc_of_the_protocol():
    services = {rpc.method.containing_service for rpc in RPCS}
    assert {method for service in services for method in service.methods} == {
        r.method for r in RPCS
    }


@pytest.mark.parametrize("scope", ALLOWED)
def test_each_scope_opens_its_own_calls_and_no_other(server, client, gallery_name, scope):
    secret = client.create_key("walk", scopes=[scope]).secret
    assert admitted(server, secret, gallery_name) == ALLOWED[scope] | {"GetOwnKey", "SignOut"}


def test_no_call_takes_a_wrong_or_revoked_key(server, client, gallery_name):
    new = client.create_key("short-lived", scopes="admin")
    with Client(server.address, new.secret) as holder:
        list(holder.galleries())
        client.revoke_key(new.key.key_id)
        with pytest.raises(AuthenticationError):
            list(holder.galleries())
    for secret in (new.secret, "wrong", new.key.key_id):
        assert admitted(server, secret, gallery_name) == set()
    listed = client.keys()
    assert next(key for key in listed if key.key_id == new.key.key_id).revoke_time


def test_a_key_limited_to_a_gallery_reaches_no_other(server, client, gallery_name):
    client.create_gallery(gallery_name)
    client.create_gallery(f"{gallery_name}-other")
    secret = client.create_key("branch", scopes=["admin"], galleries=[gallery_name]).secret
    # These keep to the key's galleries by themselves, as test_doors.py checks.
    confined = {"ListGalleries", "ListDoors", "ListEvents", "WatchEvents", "Decide"}
    confined |= {"GetDoor", "UpdateDoor", "DeleteDoor", "ReportCamera", "ListAttendance"}
    confined |= {"TryDoor", "ExportEvents", "ExportAttendance"}
    confined |= {"LockDown", "EndLockdown", "ListAdmitted", "ReportDoor"}
    confined |= {"ListRefused", "ListIncidents", "AcknowledgeIncident"}
    galleryless = {"GetOwnKey", "SignOut", "Compare", "Detect", *CODEC}
    assert admitted(server, secret, f"{gallery_name}-other") == galleryless | confined
    with Client(server.address, secret) as limited:
        assert [gallery.name for gallery in limited.galleries()] == [gallery_name]
        assert limited.gallery(gallery_name).create_person("ada").person_id == "ada"
        with pytest.raises(PermissionDeniedError):
            limited.create_key("wider", scopes=["admin"], galleries=[gallery_name])


def test_no_secret_picture_or_name_is_stored_plain_or_logged(start_server, orl):
    server = start_server("--log-level", "debug")
    with server.client() as client:
        secret = client.create_key("door", scopes=["identify"]).secret
        client.create_gallery("staff", **THESIS).enroll("Ada Lovelace", orl["s5"][0])
    with Client(server.address, secret) as client, pytest.raises(PermissionDeniedError) as refusal:
        client.gallery("staff").identify(orl["s5"][0])
        client.gallery("staff").person("Ada Lovelace")
    stored = b"".join(file.read_bytes() for file in server.data.iterdir())
    for text in (secret, server.key):
        assert text.encode() not in stored and text not in server.output()
    assert "Ada" not in server.output()
    assert max(map(len, server.output().splitlines())) < 400
    calls = {call["rpc"]: call for call in server.events("call")}
    assert calls["GetPerson"]["request_id"] == refusal.value.request_id
    assert calls["Identify"]["key_id"] == calls["GetPerson"]["key_id"]


def test_a_new_configured_key_retires_the_old_one(start_server):
    first = start_server()
    first.stop()
    second = start_server(data=first.data, key="the-key-that-came-next")
    assert list(second.client().galleries()) == []
    with pytest.raises(AuthenticationError):
        list(Client(second.address, first.key).galleries())
