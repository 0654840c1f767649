"""The API over HTTP, and the examples that need no Python."""

import base64
import http.client
import json
import shutil
import struct
import subprocess
from contextlib import closing
from pathlib import Path

import pytest
from google.rpc.error_details_pb2 import ErrorInfo

from eigengate.server.api import RPCS
from eigengate.v1 import recognition_pb2 as pb
from tests.support.faces import THESIS
from tests.support.process import require_program
from tests.support.server import clean_env
from tests.support.waiting import wait_until

ROOT = Path(__file__).parents[3]
IDENTIFY = "/eigengate.v1.RecognitionService/Identify"
WATCH = "/eigengate.v1.AuditService/WatchEvents"
STREAM = "application/connect+json"
FORM = "multipart/form-data; boundary=Edge"


def send(server, path, body, *, key=None, kind="application/json", headers=()):
    connection = http.client.HTTPConnection("127.0.0.1", server.http_port, timeout=60)
    body = body if isinstance(body, bytes) else json.dumps(body).encode()
    if kind == STREAM:
        body = struct.pack(">BI", 0, len(body)) + body
    usual = {"Authorization": f"Bearer {key or server.key}", "Content-Type": kind}
    connection.request("POST", path, body, usual | dict(headers))
    return connection


def post(*args, **options):
    with closing(send(*args, **options)) as connection:
        reply = connection.getresponse()
        return reply, reply.read()


def streamed(data):
    while data:
        end = 5 + int.from_bytes(data[1:5])
        yield json.loads(data[5:end])
        data = data[end:]


@pytest.fixture
def staff(client, gallery_name, orl):
    gallery = client.create_gallery(gallery_name, **THESIS)
    for person in ("s5", "s6", "s7"):
        gallery.enroll(person, orl[person][0])
    return gallery_name


def test_json_and_binary_give_the_same_answer(server, staff, orl):
    image = orl["s5"][0].read_bytes()
    wrapped = base64.encodebytes(image).decode()
    reply, text = post(server, IDENTIFY, {"gallery": staff, "image": wrapped})
    assert reply.status == 200
    assert b'"adopted":false' in text
    request = pb.IdentifyRequest(gallery=staff, image=image).SerializeToString()
    binary = pb.IdentifyResponse.FromString(
        post(server, IDENTIFY, request, kind="application/proto")[1]
    )
    best = json.loads(text)["candidates"][0]
    assert (best["personId"], best["score"]) == ("s5", pytest.approx(binary.candidates[0].score))


def curl(server, method, *fields):
    path = next(rpc.path for rpc in RPCS if rpc.method.name == method)
    command = ["curl", "-sS", "--noproxy", "*", server.url + path]
    command += ["-H", f"Authorization: Bearer {server.key}", *(f"-F{field}" for field in fields)]
    return json.loads(subprocess.check_output(command, timeout=60))


def test_forms_and_data_uris_give_the_same_answer(server, staff, orl):
    file, gallery = orl["s5"][0], f"gallery={staff}"
    uri = f"data:image/png;base64,{base64.b64encode(file.read_bytes()).decode()}"
    found = curl(server, "Identify", gallery, f"image=@{file}", "top=2")
    assert [one["personId"] for one in found["candidates"]][:1] == ["s5"]
    assert len(found["candidates"]) == 2
    _, text = post(server, IDENTIFY, {"gallery": staff, "image": uri, "top": 2})
    assert json.loads(text)["candidates"] == found["candidates"]
    as_text = curl(server, "Identify", gallery, f'image="{uri}"', "top=2")
    assert as_text["candidates"] == found["candidates"]


def test_a_form_holds_every_kind_of_field(server, staff, orl):
    who = [f"gallery={staff}", "personId=ada"]
    images = [f"images=@{file}" for file in orl["s8"][:2]]
    done = curl(server, "Enroll", *who, *images, "force=true", "pick=PICK_LARGEST")
    assert [one["index"] for one in done["accepted"]] == [0, 1]
    details = 'details={"displayName": "Núñez", "card": "1"}'
    person = curl(server, "UpdatePerson", *who, details, "update_mask=displayName")["person"]
    assert (person["details"]["displayName"], person["details"]["card"]) == ("Núñez", "")


@pytest.mark.parametrize(
    ("method", "fields", "cause"),
    [
        ("Identify", ["image=door.jpg"], "-F image=@FILE"),
        ("Identify", ["file=x"], "no field 'file'; its fields are gallery, image"),
        ("Identify", ["top=many"], "top"),
        ("Enroll", ["person_id=a", "personId=b"], "person_id takes one value"),
        ("Enroll", ["force=maybe"], "force: expected true or false"),
        ("Enroll", ["pick=tallest"], "pick"),
        ("Enroll", ["images=a"] * 1001, "at most 1,000 parts"),
        ("Compress", ["rank=1", "psnr=30"], "rank or psnr"),
        ("UpdatePerson", ["details=ada"], "details: expected a JSON object"),
    ],
)
def test_a_wrong_form_is_refused_with_the_cause(server, method, fields, cause):
    error = curl(server, method, *fields)
    assert error["code"] == "invalid_argument" and cause in error["message"]


@pytest.mark.parametrize(
    ("kind", "cause"), [(FORM, "closing boundary"), ("multipart/form-data", "no boundary")]
)
def test_a_broken_form_is_refused_only_once_the_key_is_good(server, kind, cause):
    body = b'--Edge\r\nContent-Disposition: form-data; name="gallery"\r\n\r\nsta'
    reply, text = post(server, IDENTIFY, body, kind=kind)
    assert reply.status == 400 and cause.encode() in text
    assert post(server, IDENTIFY, body, kind=kind, key="wrong")[0].status == 401


def test_a_large_upload_is_read_whole(server, staff, tmp_path):
    (tmp_path / "large").write_bytes(bytes(33 << 20))
    error = curl(server, "Identify", f"gallery={staff}", f"image=@{tmp_path / 'large'}")
    assert error["details"][0]["debug"]["reason"] == "PICTURE_TOO_LARGE"


@pytest.mark.parametrize(
    ("path", "kind", "advice"),
    [
        (IDENTIFY, "application/x-www-form-urlencoded", "-F NAME=@FILE"),
        (IDENTIFY, "", "is missing"),
        (IDENTIFY, "application/grpc", "application/json"),
        (WATCH, FORM, STREAM),
    ],
)
def test_a_wrong_content_type_is_told_what_to_send(server, path, kind, advice):
    reply, text = post(server, path, {}, kind=kind)
    assert reply.status == 415 and advice in json.loads(text)["message"]


def test_no_call_takes_a_wrong_key(server):
    for rpc in RPCS:
        if rpc.method.client_streaming:
            reply, text = post(server, rpc.path, {}, key="wrong")
            assert reply.status == 501 and b"gRPC" in text
        else:
            kind = STREAM if rpc.method.server_streaming else "application/json"
            reply, text = post(server, rpc.path, {}, key="wrong", kind=kind)
            assert reply.headers["Eigengate-Reason"] == ("BAD_KEY" if rpc.scopes else "BAD_LINK")
            assert b"unauthenticated" in text


def test_an_error_shows_its_reason_in_json_and_as_a_detail(server, client, staff):
    secret = client.create_key("branch", scopes=["identify"], galleries=[staff]).secret
    headers = {"X-Request-Id": "r-1"}
    reply, text = post(server, IDENTIFY, {"gallery": "other"}, key=secret, headers=headers)
    (detail,) = json.loads(text)["details"]
    info = ErrorInfo.FromString(base64.b64decode(detail["value"] + "=="))
    assert reply.status == 403
    assert detail["debug"]["reason"] == info.reason == "GALLERY_NOT_ALLOWED"
    assert info.metadata["request_id"] == "r-1"


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b'{"gallery": ', "Expecting value"),
        (b"", "Expecting value"),
        (b"[]", "JSON object"),
        pytest.param(b"[" * 100_000, "recursion", id="deep"),
        ({"galery": "staff"}, "galery"),
        ({"gallery": 7}, "gallery"),
        ({"gallery": "\ud800"}, "gallery"),
        ({"\ud800": 1}, "IdentifyRequest"),
        ({"image": "data:image/png,AAAA"}, "image is not base64"),
        ({"image": "AAAAA"}, "base64"),
        ({"image": "AA==AAAA"}, "image is not base64"),
        ({"image": 5}, "image"),
        ({"top": 1e400}, "top"),
    ],
)
def test_a_malformed_body_is_refused_with_the_cause(server, body, cause):
    reply, text = post(server, IDENTIFY, body)
    error = json.loads(text)
    assert (reply.status, error["code"]) == (400, "invalid_argument")
    assert cause in error["message"]


@pytest.mark.parametrize("kind", ["application/json", FORM])
@pytest.mark.parametrize(
    ("key", "length", "reason"),
    [("wrong", 1 << 20, "BAD_KEY"), (None, 1 << 30, "REQUEST_TOO_LARGE")],
)
def test_a_large_body_is_refused_before_it_is_sent(server, kind, key, length, reason):
    headers = {"Content-Length": str(length)}
    reply, _ = post(server, IDENTIFY, b"", key=key, kind=kind, headers=headers)
    assert reply.headers["Eigengate-Reason"] == reason


@pytest.mark.parametrize(("mib", "reason"), [(63, "PICTURE_TOO_LARGE"), (65, "REQUEST_TOO_LARGE")])
def test_the_size_limit_counts_bytes_before_base64(server, staff, mib, reason):
    body = {"gallery": staff, "image": base64.b64encode(bytes(mib << 20)).decode()}
    assert post(server, IDENTIFY, body)[0].headers["Eigengate-Reason"] == reason


def test_train_streams_its_replies(server, staff):
    _, data = post(
        server, "/eigengate.v1.RecognitionService/Train", {"gallery": staff}, kind=STREAM
    )
    *_, last, end = streamed(data)
    assert "model" in last and "error" not in end


def test_a_watcher_who_leaves_frees_the_lane_and_one_who_stays_is_told_of_the_stop(start_server):
    server = start_server("--queue", "8")
    server.client().create_gallery("staff", **THESIS)
    for left in range(1, 10):
        with closing(send(server, WATCH, {"after": 0}, kind=STREAM)) as connection:
            assert "Eigengate-Reason" not in connection.getresponse().headers
        wait_until(lambda left=left: len(ended_watches(server)) == left, "the stream to end")
    assert set(ended_watches(server)) == {"CANCELLED"}
    with closing(send(server, WATCH, {"after": 0}, kind=STREAM)) as connection:
        reply = connection.getresponse()
        assert server.stop() == 0
        *_, end = streamed(reply.read())
    assert end["error"]["details"][0]["debug"]["reason"] == "SERVER_STOPPING"


def ended_watches(server):
    return [call["code"] for call in server.events("call") if call["rpc"] == "WatchEvents"]


def test_the_curl_example_opens_a_door(server, orl):
    env = clean_env(
        EIGENGATE_URL=server.url,
        EIGENGATE_API_KEY=server.key,
        GALLERY_SETTINGS=json.dumps({"features": "FEATURES_PIXELS", "framing": "FRAMING_CROPPED"}),
        no_proxy="127.0.0.1",
    )
    command = [ROOT / "examples/curl.sh", orl["s5"][0], orl["s5"][0]]
    done = subprocess.run(command, env=env, capture_output=True, text=True, timeout=60)
    assert done.returncode == 0, done.stdout + done.stderr
    decision = json.loads(done.stdout.splitlines()[-1])
    assert (decision["allowed"], decision["personId"]) == (True, "ada")


def test_the_node_example_names_a_face(server, staff, orl, tmp_path):
    folder = shutil.copytree(ROOT / "examples/node", tmp_path / "examples/node")
    (tmp_path / "proto").symlink_to(ROOT / "proto")
    install = [
        require_program("npm"),
        "install",
        "--prefer-offline",
        "--no-audit",
        "--ignore-scripts",
    ]
    subprocess.run(install, cwd=folder, check=True, timeout=180)
    env = clean_env(EIGENGATE_SERVER=server.address, EIGENGATE_API_KEY=server.key)
    command = ["node", "identify.js", staff, orl["s6"][0], orl["s5"][0]]
    output = subprocess.check_output(command, cwd=folder, env=env, timeout=60)
    assert json.loads(output.splitlines()[-1])["personId"] == "s5"
