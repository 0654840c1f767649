"""Webhooks from real servers and workers to receivers on loopback."""

import json
import ssl
import sys
import time
from email.utils import formatdate
from pathlib import Path

import pytest
import trustme
from standardwebhooks import Webhook

from eigengate.client import Client, EigengateError
from eigengate.store.database import Database, sqlite_url
from eigengate.store.records import audit, cursors, webhooks
from eigengate.store.records.receivers import Receiver, is_forbidden
from eigengate.worker.delivery.follower import Undelivered
from eigengate.worker.delivery.posting import asked_pause, post
from eigengate.worker.delivery.webhooks import delivering
from tests.conftest import running
from tests.support.faces import THESIS
from tests.support.process import Process, free_port
from tests.support.receiver import receiving
from tests.support.server import clean_env
from tests.support.waiting import wait_until


class Example(Process):
    def __init__(self, folder, port, secret):
        super().__init__(folder, clean_env(WEBHOOK_SECRET=secret))
        self.port = port

    def command(self):
        script = Path(__file__).parents[3] / "examples" / "webhook_receiver.py"
        return [sys.executable, str(script), str(self.port)]

    def ready(self):
        return "Listening" in self.log.read_text()

    def printed(self):
        return [json.loads(line) for line in self.stdout.read_text().split("\n")[:-1]]


def test_decisions_reach_a_receiver_that_was_down_across_a_crash(start_server, tmp_path, orl):
    server, port = start_server(), free_port()
    with server.client() as client:
        client.create_gallery("staff", **THESIS)
        door = client.create_door("front", gallery="staff", liveness="off")
        secret = client.create_webhook(f"http://127.0.0.1:{port}", kinds=["decision"]).secret
        decided = [door.decide(orl["s1"][0], card=card).event_id for card in "123"]
        assert "refused" in wait_until(lambda: next(client.webhooks()).last_error, "a failure")
    server.kill()
    with running(Example(tmp_path, port, secret)) as example, server.restart().client() as client:
        wait_until(lambda: next(client.webhooks()).cursor >= decided[-1], "the deliveries")
        assert [event["event_id"] for event in example.printed()] == decided
        assert not next(client.webhooks()).last_error
        with pytest.raises(Undelivered, match="401"):
            post(Receiver.at(f"http://127.0.0.1:{port}"), b"{}", {})


def test_a_redirect_is_retried_under_the_same_id_and_secrets_stay_secret(client, gallery_name):
    with receiving(307) as web:
        url = web.url.replace("//", "//ada:hunter2@") + "/hook?token=opaque"
        new = client.create_webhook(url, kinds=["gallery_created"])
        client.create_gallery(gallery_name, **THESIS)
        wait_until(lambda: len(web.posts) == 2, "a retry")
        assert web.url + "/hook?token=opaque" in [hook.url for hook in client.webhooks()]
        client.delete_webhook(new.webhook.webhook_id)
    assert len({(path, headers["webhook-id"]) for path, headers, _ in web.posts}) == 1
    path, headers, body = web.posts[1]
    assert (path, headers["authorization"]) == ("/hook?token=opaque", "Basic YWRhOmh1bnRlcjI=")
    assert Webhook(new.secret).verify(body, headers)["data"]["gallery"] == gallery_name
    trail = [event for event in client.events() if new.webhook.webhook_id in repr(event)]
    assert [event.kind for event in trail] == ["webhook_created", "webhook_deleted"]
    assert not any(word in repr(trail) for word in ("hunter2", "opaque", new.secret))
    with pytest.raises(EigengateError, match="no webhook"):
        client.delete_webhook(new.webhook.webhook_id)


def test_workers_share_the_work_in_order_while_other_receivers_stall(postgres_url):
    with (
        Database(postgres_url) as database,
        delivering(database),
        delivering(database),
        receiving() as web,
    ):
        with database.write() as connection:
            for _ in range(3):
                webhooks.create(connection, web.url + "/slow", [], None)
            webhooks.create(connection, web.url + "/quick", [], "a")
            ids = [audit.add(connection, audit.Kind.ENROLLED, None, gallery=g) for g in "ab" * 20]

        def delivered():
            bodies = [body for path, _, body in web.posts if path == "/quick"]
            return [json.loads(body)["data"]["event_id"] for body in bodies]

        wait_until(lambda: len(delivered()) >= 20, "the quick receiver")
        assert delivered() == ids[::2]
        with database.read() as connection:
            assert not any(hook.last_error for hook in webhooks.by_id(connection).values())


def test_a_lapsed_lease_passes_to_another_worker(postgres_url):
    with Database(postgres_url) as database, database.write() as connection:
        cursors.create(connection, "feed")
        lapsed = cursors.claim(connection, "feed", "first", -1)
        assert cursors.claim(connection, "feed", "second", 60)
        assert not cursors.claim(connection, "feed", "first", 60)
        assert not cursors.advance(connection, lapsed, 5, 60)


@pytest.mark.parametrize(("failures", "most"), [(1, 1), (2, 2), (5, 16), (6, 30), (10**6, 30)])
def test_the_back_off_doubles_up_to_a_cap_with_jitter(failures, most):
    waits = {cursors.back_off(failures) for _ in range(20)}
    assert len(waits) > 1 and most / 2 <= min(waits) and max(waits) <= most


@pytest.mark.parametrize(
    ("status", "path", "shown", "least"), [(410, "/", "stopped", 1e9), (429, "/busy", "600 s", 600)]
)
def test_a_receiver_can_stop_or_delay_its_deliveries(tmp_path, status, path, shown, least):
    began = time.time()
    with Database(sqlite_url(tmp_path)) as database, receiving(200, status) as web:
        with database.write() as connection:
            hook = webhooks.create(connection, web.url + path, [], None)
            first, *_ = [audit.add(connection, audit.Kind.ENROLLED, None) for _ in range(3)]
        with delivering(database):
            wait_until(lambda: database.confirm(webhooks.get, hook.id).last_error, "the failure")
        (cursor,) = database.confirm(cursors.behind, None)
    assert shown in cursor.last_error and cursor.retry_at > began + least
    assert (cursor.position, len(web.posts)) == (first, 2)


def test_retry_after_is_seconds_or_a_date_and_is_bounded():
    assert [asked_pause(text) for text in (" 7 ", "86400", "9" * 5000)] == [7, 3600, 3600]
    assert 500 < asked_pause(formatdate(time.time() + 600, usegmt=True)) <= 600
    assert asked_pause("Sun Nov  6 08:49:37 2994") == 3600
    for text in ("", "soon", "-5", "nan", "²", "Sun, 06 Nov 1994 08:49:37 GMT"):
        assert asked_pause(text) == 0


def test_a_reply_that_trickles_is_cut_off():
    with receiving() as web, pytest.raises(Undelivered, match="did not answer"):
        post(Receiver.at(web.url + "/slow"), b"{}", {}, timeout=0.3)


def test_https_needs_a_trusted_certificate(start_server, tmp_path):
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(trusted := tmp_path / "ca.pem")
    with receiving(tls=tls) as web:
        with pytest.raises(Undelivered, match="CERTIFICATE_VERIFY_FAILED"):
            post(Receiver.at(web.url), b"{}", {})
        with start_server(env={"SSL_CERT_FILE": str(trusted)}).client() as client:
            client.create_webhook(web.url)
            ((_, _, body),) = wait_until(lambda: web.posts, "the first event")
    assert json.loads(body)["type"] == "webhook_created"


@pytest.mark.parametrize(("scope", "limited"), [("audit", False), ("admin", True)])
def test_only_a_full_admin_manages_webhooks(server, client, gallery_name, scope, limited):
    client.create_gallery(gallery_name, **THESIS)
    key = client.create_key("lesser", scopes=[scope], galleries=[gallery_name] * limited)
    with Client(server.address, api_key=key.secret) as lesser, receiving() as web:
        for call in (
            lambda: lesser.create_webhook(web.url, gallery=gallery_name),
            lambda: list(lesser.webhooks()),
            lambda: lesser.delete_webhook("any"),
        ):
            with pytest.raises(EigengateError, match=r"limited|scope"):
                call()


@pytest.mark.parametrize(
    "url", ["", "ftp://127.0.0.1", "http://", "http://127.0.0.1:x", "http://127.0.0.1/\r\nx: y"]
)
def test_a_bad_url_is_refused(client, url):
    with pytest.raises(EigengateError, match="URL"):
        client.create_webhook(url)


def test_plaintext_must_be_asked_for(client):
    with receiving() as web:
        url = f"http://127.1:{web.server_port}"  # Loopback, in a spelling not taken for it.
        with pytest.raises(EigengateError, match="allow_plaintext"):
            client.create_webhook(url)
        new = client.create_webhook(url, allow_plaintext=True)
        assert wait_until(lambda: web.posts, "the first event")
        client.delete_webhook(new.webhook.webhook_id)


def test_the_rules_for_addresses():
    assert all(map(is_forbidden, ["169.254.1.1", "fe80::1%eth0", "::ffff:169.254.1.1"]))
    assert not any(map(is_forbidden, ["127.0.0.1", "10.0.0.1", "::1", "example.org"]))
    assert Receiver.at("http://example.org").is_exposed
    for url in ("https://example.org", "http://localhost", "http://[::1]:9000"):
        assert not Receiver.at(url).is_exposed
