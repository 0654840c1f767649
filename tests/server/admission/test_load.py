"""Overload, abandoned calls, the memory cap, probes and metrics."""

import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from prometheus_client.parser import text_string_to_metric_families

from eigengate.client import Client, DeadlineExceededError, EigengateError
from tests.support.faces import THESIS, enroll_all, split
from tests.support.waiting import wait_until


def get(server, path):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    return opener.open(server.url + path, timeout=20).read().decode()


def metric(server, name, **labels):
    families = text_string_to_metric_families(get(server, "/metrics"))
    samples = [sample for family in families for sample in family.samples if sample.name == name]
    return sum(sample.value for sample in samples if labels.items() <= sample.labels.items())


def test_overload_is_refused_while_health_and_other_work_go_on(start_server, orl):
    server = start_server("--queue", "0")
    with Client(server.address, server.key, retry_for=0) as client, server.channel() as channel:
        gallery = client.create_gallery("staff", **THESIS)

        def compress(_):
            try:
                client.compress(orl["s5"][0], method="nmf", rank=60, solver="als")
            except EigengateError as error:
                return error.code, error.reason
            return None

        with ThreadPoolExecutor(40) as pool:
            outcomes = pool.map(compress, range(80))
            check = health_pb2_grpc.HealthStub(channel).Check
            assert check(health_pb2.HealthCheckRequest(), timeout=20).status == 1
            assert gallery.identify(orl["s5"][0]).verdict == "unknown"
        assert set(outcomes) == {None, (grpc.StatusCode.RESOURCE_EXHAUSTED, "OVERLOADED")}


def test_an_abandoned_enrolment_stops_and_stores_nothing(start_server, orl):
    server = start_server()
    gallery = server.client().create_gallery("staff")
    with (
        Client(server.address, server.key, timeout=0.3) as hasty,
        pytest.raises(DeadlineExceededError),
    ):
        hasty.gallery("staff").enroll("ada", orl["s5"] * 10)
    wait_until(lambda: metric(server, "eigengate_calls_total", rpc="Enroll"), "the call to end")
    assert metric(server, "eigengate_calls_total", rpc="Enroll", code="CANCELLED") == 1
    assert gallery.info().faces == 0


def test_galleries_beyond_the_memory_cap_are_dropped_and_still_answer(start_server, orl):
    server = start_server("--model-memory", "3")
    with server.client() as client:
        galleries = [
            client.create_gallery(f"g{n}", method="svd", rank=30, **THESIS) for n in range(3)
        ]
        for gallery in galleries:
            enroll_all(gallery, split(orl, 6)[0])
        for gallery in galleries * 2:
            assert gallery.identify(orl["s5"][0]).person_id == "s5"
            assert 1 << 20 < metric(server, "eigengate_model_bytes") <= 3 << 20


def test_probes_and_metrics(start_server, redis_server, orl):
    server = start_server("--redis", redis_server.url, "--refit-delay", "600")
    assert (get(server, "/healthz"), get(server, "/readyz")) == ("ok\n", "ready\n")
    with server.client() as client:
        gallery = client.create_gallery("secret-name", **THESIS)
        gallery.enroll("ada", orl["s5"][:2])
        time.sleep(0.05)
        assert metric(server, "eigengate_refit_lag_seconds") >= 0.05
        gallery.train()
        assert metric(server, "eigengate_stale_galleries") == 0
        gallery.identify(orl["s5"][0]), gallery.identify(orl["s6"][0])
    assert metric(server, "eigengate_calls_total", rpc="Identify", code="OK") == 2
    assert metric(server, "eigengate_verdicts_total", verdict="match") == 1
    assert metric(server, "eigengate_cache_lookups_total") == 1
    assert "secret-name" not in get(server, "/metrics")
