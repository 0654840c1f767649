"""Every feature through every interface, on small inputs and on large ones."""

import http.client
import io
import json
import subprocess
from functools import partial

from google.protobuf.json_format import ParseDict
from PIL import Image

from benchmarks.speed.features import features_of
from benchmarks.speed.inputs import CROPPED, filled, jpeg
from benchmarks.speed.timing import median, once, shown
from eigengate.server.api import RPCS
from tests.support.server import EIGENGATE, clean_env

RPC = {rpc.method.name: rpc for rpc in RPCS}


def run(inputs):
    name, faces = next(item for item in inputs.faces.items() if len(item[1]) > 5)
    someone, photos = next(item for item in inputs.photos.items() if len(item[1]) > 3)
    wall = Image.new("RGB", (4000, 3000), "grey")
    wall.paste(Image.open(io.BytesIO(photos[3])).resize((2400, 2400)), (800, 300))
    with inputs.server("--refit-delay", "3600") as server, server.client() as client:
        print("| feature | input | gRPC | HTTP | SDK | command |\n|---|---|---|---|---|---|")
        filled(client, "small", dict(list(inputs.faces.items())[:10]), **CROPPED)
        filled(client, "large", {who: some[:3] for who, some in inputs.photos.items()})
        _rows(server, client, "small", name, faces[5], "92 × 112, 10 people", 30, 10)
        _rows(
            server, client, "large", someone, jpeg(wall), "12 MP, 10,000 people listed", 3, 10_000
        )
        server.stop()
        print(f"\nstart-up, until healthy: {shown(once(server.start)[0])}")


def _rows(server, client, name, person, picture, label, repeats, listed):
    gallery, file = client.gallery(name), server.folder / "picture"
    file.write_bytes(picture)
    features = features_of(client, gallery, person, file, listed)
    if name == "small":
        del features["CreateInvitation"]  # A link checks liveness, which needs uncropped faces.
    env = clean_env(EIGENGATE_API_KEY=server.key, EIGENGATE_SERVER=server.address)
    web = http.client.HTTPConnection("127.0.0.1", server.http_port)
    with server.channel() as channel:
        for feature, (prepare, request, by_sdk, words) in features.items():
            rpc = RPC[feature.partition(",")[0]]
            times = min(repeats, 3) if feature == "Train" else repeats

            def by_command(words):
                done = subprocess.run([EIGENGATE, *words], env=env, capture_output=True)
                assert done.returncode in (0, 1), done.stderr

            def fresh(make, count=times, prepare=prepare):
                web.close()  # The server does not keep an idle connection.
                return [make(prepare()) for _ in range(count)]

            cells = [
                median(
                    partial(_by_grpc, channel, server.key, rpc),
                    fresh(lambda x, r=rpc, f=request: ParseDict(f(x), r.request())),
                ),
                median(partial(_by_http, web, server.key, rpc), fresh(request)),
                by_sdk and median(by_sdk, fresh(lambda x: x)),
                words and median(by_command, fresh(words, 1)),
            ]
            print(
                "|",
                " | ".join([feature, label, *(shown(x) if x else "" for x in cells)]),
                "|",
                flush=True,
            )
            if feature == "Identify":
                upload = median(partial(_by_form, web, server.key, rpc, name), [picture] * times)
                print(f"| Identify, as a form | {label} | | {shown(upload)} | | |", flush=True)


def _by_grpc(channel, key, rpc, request):
    call = channel.unary_stream(rpc.path, rpc.request.SerializeToString, rpc.response.FromString)
    while True:
        *_, reply = call(request, metadata=[("authorization", f"Bearer {key}")])
        if not getattr(reply, "next_page_token", ""):
            return
        request.page_token = reply.next_page_token


def _by_form(web, key, rpc, gallery, picture):
    boundary = "9f0c1d7e5b3a4862"
    head = f"--{boundary}\r\nContent-Disposition: form-data; name="
    text = f'{head}"gallery"\r\n\r\n{gallery}\r\n{head}"image"; filename="picture"\r\n\r\n'
    body = text.encode() + picture + f"\r\n--{boundary}--\r\n".encode()
    _post(web, key, rpc, body, f"multipart/form-data; boundary={boundary}")


def _post(web, key, rpc, body, kind):
    web.request("POST", rpc.path, body, {"authorization": f"Bearer {key}", "content-type": kind})
    reply = web.getresponse()
    data = reply.read()
    assert reply.status == 200, data
    return data


def _by_http(web, key, rpc, request):
    body, kind = json.dumps(request).encode(), "application/json"
    if rpc.method.server_streaming:
        body, kind = b"\0" + len(body).to_bytes(4) + body, "application/connect+json"
    data = _post(web, key, rpc, body, kind)
    if not rpc.method.server_streaming and (token := json.loads(data).get("nextPageToken")):
        _by_http(web, key, rpc, {**request, "pageToken": token})
