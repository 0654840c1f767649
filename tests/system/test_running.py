"""What a balancer, Prometheus and a collector of traces see."""

import json
import re
import resource
import shutil
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import httpx2
import pytest
import yaml
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from eigengate.client import FailedPreconditionError, UnavailableError
from tests.support.faces import THESIS
from tests.support.server import EIGENGATE
from tests.support.waiting import wait_until

ALERTS = Path(__file__).parents[2] / "examples/alerts.yml"
MANIFEST = {
    "input_size": 112,
    "output_size": 128,
    "mean": [1, 1, 1],
    "landmarks": [[38, 52], [74, 52], [56, 72], [42, 92], [71, 92]],
}


def get(url):
    return httpx2.get(url, trust_env=False)


def test_readiness_turns_before_the_ports_close(start_server):
    server = start_server(env={"EIGENGATE_DRAIN_DELAY": "3"})
    server.process.terminate()
    wait_until(lambda: get(f"{server.url}/readyz").status_code == 503, "readiness to turn")
    with server.client() as client:
        assert list(client.galleries()) == []
    assert server.process.wait(30) == 0


def test_a_server_that_cannot_write_is_not_ready(start_server, orl):
    server = start_server("--no-worker")
    size = (server.data / "eigengate.db-wal").stat().st_size + 200_000
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))
    with server.client() as client, pytest.raises(UnavailableError):
        gallery = client.create_gallery("staff", **THESIS)
        for person, files in orl.items():
            gallery.enroll(person, files)
    assert "disk is full" in get(f"{server.url}/readyz").text


def test_only_a_caller_changes_the_embedder(start_server, shared, tmp_path, london):
    models = shutil.copytree(shared / "models", tmp_path / "models", ignore=lambda *_: ["other"])
    server = start_server("--models", models)
    with server.client() as client:
        gallery = client.create_gallery("staff")
        gallery.enroll("ada", london[0][0])
        first = gallery.info().settings.embedder
    (sface,) = models.glob("*sface*.onnx")
    shutil.copy(sface, models / "own.onnx")
    (models / "own.json").write_text(json.dumps(MANIFEST))
    with server.restart().client() as client:
        gallery = client.gallery("staff")
        assert gallery.train().extractor.endswith(first)
        own = gallery.train(embedder="own.onnx").settings.embedder
        assert own != first and own == client.create_gallery("new").info().settings.embedder
        client.delete_gallery("new")
    listed = subprocess.check_output([EIGENGATE, "models", "--models", models, "--json"])
    assert [json.loads(listed)[0][x] for x in ("file", "fingerprint")] == ["own.onnx", own]
    (models / "own.json").unlink()
    server.ready = lambda: "gRPC on" in server.stdout.read_text()
    with server.restart().client() as client:
        assert own in get(f"{server.url}/readyz").text
        with pytest.raises(FailedPreconditionError, match="lacks the embedder"):
            client.gallery("staff").train()
        assert client.gallery("staff").train(embedder="auto").settings.embedder == first
        assert get(f"{server.url}/readyz").status_code == 200


def test_every_alert_has_its_metric(start_server, start_worker, postgres_url, redis_server, orl):
    server = start_server("--database", postgres_url, "--no-worker", "--redis", redis_server.url)
    with server.client() as client:
        gallery = client.create_gallery("staff", **THESIS)
        gallery.enroll("ada", orl["s5"][0])
        gallery.delete_person("ada")
        served = get(f"{server.url}/metrics").text
        assert float(re.search(r"(?m)^eigengate_oldest_erasure_seconds (.*)", served)[1]) > 0
        worker = start_worker(postgres_url, "--metrics-port", 0)
        gallery.wait_for_erasure()
    address = re.search(r"Metrics on (\S+)", worker.output())[1]
    worked = get(f"http://{address}/metrics").text
    assert 'eigengate_fits_total{result="published"} 1.0' in worked
    assert "\neigengate_oldest_erasure_seconds 0.0" in worked
    rules = yaml.safe_load(ALERTS.read_text())["groups"][0]["rules"]
    names = {name for rule in rules for name in re.findall(r"eigengate_\w+", rule["expr"])}
    assert len(names) > 5 and [name for name in names if name not in served + worked] == []


def test_traces_follow_the_standard_variables(start_server):
    spans = []

    class Collector(BaseHTTPRequestHandler):
        def do_POST(self):
            sent = ExportTraceServiceRequest.FromString(
                self.rfile.read(int(self.headers["content-length"]))
            )
            spans.extend(
                (x.resource, y) for x in sent.resource_spans for y in x.scope_spans[0].spans
            )
            self.send_response(200)
            self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), Collector) as collector:
        threading.Thread(target=collector.serve_forever, daemon=True).start()
        where = f"http://127.0.0.1:{collector.server_port}"
        server = start_server(
            env={"OTEL_EXPORTER_OTLP_ENDPOINT": where, "OTEL_SERVICE_NAME": "faces"}
        )
        headers = {
            "authorization": f"Bearer {server.key}",
            "traceparent": f"00-{'ab' * 16}-{'cd' * 8}-01",
        }
        method = "eigengate.v1.GalleryService/GetGallery"
        httpx2.post(
            f"{server.url}/{method}", json={"gallery": "hidden"}, headers=headers, trust_env=False
        )
        server.stop()
        collector.shutdown()
    ((service, span),) = spans
    assert (span.name, span.trace_id.hex(), span.parent_span_id.hex()) == (
        method,
        "ab" * 16,
        "cd" * 8,
    )
    assert (
        "faces" in str(service) and "GALLERY_NOT_FOUND" in str(span) and "hidden" not in str(span)
    )
