"""Events through a real Mosquitto."""

import json
import re
import time

import pytest
import trustme
from hypothesis import given
from hypothesis import strategies as st

from eigengate.store.database import Database, sqlite_url
from eigengate.store.records import audit, cursors
from eigengate.worker.delivery.broker import Broker, Session
from eigengate.worker.delivery.follower import Undelivered
from eigengate.worker.delivery.mqtt import publishing_to
from eigengate.worker.delivery.topics import topic_level
from tests.conftest import running
from tests.support.faces import THESIS
from tests.support.mosquitto import MosquittoProcess
from tests.support.waiting import wait_until


@pytest.fixture
def broker(tmp_path):
    with running(MosquittoProcess(tmp_path / "broker")) as process:
        yield process


def arriving(messages, suffix):
    return wait_until(lambda: [m for m in messages if m.topic.endswith(suffix)], suffix)


def test_a_door_is_announced_heard_and_removed_over_tls(start_server, tmp_path, orl):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(trusted := tmp_path / "ca.pem")
    with running(MosquittoProcess(tmp_path / "broker", authority.issue_cert("127.0.0.1"))) as tls:
        with pytest.raises(Undelivered, match="CERTIFICATE_VERIFY_FAILED"):
            Session(Broker.at(tls.url))
        server = start_server("--mqtt", tls.url, env={"SSL_CERT_FILE": str(trusted)})
        with server.client() as client:
            client.create_gallery("staff/#", **THESIS)
            with tls.subscribed() as messages:
                door = client.create_door("Front/+/#", gallery="staff/#", liveness="off")
                decision = door.decide(orl["s1"][0], card="1")
                (heard,) = arriving(messages, "/decision")
                arriving(messages, "/events/door_created")
            triggers = arriving(messages, "/config")
            for config, outcome in zip(triggers, ("allowed", "denied"), strict=True):
                shape = rf"homeassistant/device_automation/eigengate/front-\w+-{outcome}/config"
                assert re.fullmatch(shape, config.topic) and config.retain
                trigger = json.loads(config.payload)
                assert (trigger["topic"], trigger["device"]["name"]) == (heard.topic, "Front/+/#")
                assert (trigger["type"], trigger["payload"]) == (outcome, outcome)
            payload = json.loads(heard.payload)
            assert payload["event_type"] == "denied" and not heard.retain
            assert (payload["event_id"], payload["reason"]) == (decision.event_id, "unknown_card")
            assert 0 < heard.properties.MessageExpiryInterval <= 30

            tls.restart()
            with tls.subscribed() as messages:
                assert arriving(messages, "-denied/config")[0].payload == triggers[1].payload
                client.delete_door("Front/+/#")
                arriving(messages, "/events/door_deleted")
            removals = [(m.topic, m.payload, m.retain) for m in arriving(messages, "/config")[-2:]]
            assert removals == [(config.topic, b"", True) for config in triggers]


def test_a_decision_overtakes_an_import(broker, tmp_path):
    with Database(sqlite_url(tmp_path)) as database, broker.subscribed() as messages:
        with database.write() as connection:
            cursors.create(connection, "mqtt")
            cursors.create(connection, "mqtt-decisions")
            rows = [(audit.Kind.PERSON_CREATED, key, {}) for key in range(10_000)]
            audit.add_about_people(connection, "key", "staff", rows)
            audit.add(connection, audit.Kind.DECISION, None, door="front", allowed=True)
        with publishing_to(database, Broker.at(broker.url)):
            (decision,) = arriving(messages, "/decision")
    assert messages.index(decision) < 5_000


def test_a_refused_topic_holds_up_no_other(tmp_path, start_server, orl):
    writable = ["eigengate/doors/#", "eigengate/events/door_created"]
    with running(MosquittoProcess(tmp_path / "broker", writable=writable)) as strict:
        server = start_server("--mqtt", strict.url)
        with server.client() as client, strict.subscribed() as messages:
            client.create_gallery("staff", **THESIS)
            client.create_door("front", gallery="staff", liveness="off").decide(
                orl["s1"][0], card="1"
            )
            assert arriving(messages, "/decision") and arriving(messages, "/door_created")
    refused = [record["topic"] for record in server.events("topic refused")]
    assert "eigengate/events/gallery_created" in refused
    assert any(topic.startswith("homeassistant/") for topic in refused)


def test_after_an_outage_only_stale_decisions_are_left_out(broker, tmp_path):
    broker.stop()
    with Database(sqlite_url(tmp_path)) as database:
        with publishing_to(database, Broker.at(broker.url)), database.write() as connection:
            old, decision = time.time() - 31, {"door": "front", "allowed": True}
            audit.add(connection, audit.Kind.DECISION, None, time=old, **decision)
            change = audit.add(connection, audit.Kind.ENROLLED, None, time=old)
            fresh = audit.add(connection, audit.Kind.DECISION, None, **decision)
        broker.start()
        with broker.subscribed() as messages, publishing_to(database, Broker.at(broker.url)):
            arriving(messages, "/decision"), arriving(messages, "/enrolled")
    assert sorted(json.loads(m.payload)["event_id"] for m in messages) == [change, fresh]


def test_workers_publish_each_event_once_and_take_over(broker, postgres_url, start_worker):
    workers = [start_worker(postgres_url, "--mqtt", broker.url + "/annex") for _ in range(2)]
    ids = []
    with Database(postgres_url) as database, broker.subscribed() as messages:
        for worker in workers:
            for _ in range(10):
                with database.write() as connection:
                    ids.append(audit.add(connection, audit.Kind.ENROLLED, None))
            wait_until(lambda: len(messages) >= len(ids), "the events")
            assert worker.stop() == 0
    assert [json.loads(message.payload)["event_id"] for message in messages] == ids
    assert {message.topic for message in messages} == {"annex/events/enrolled"}
    clients = re.findall(r" as (eigengate[0-9a-f]{14}) ", broker.output())
    assert len(clients) == len(set(clients)) >= 4


def test_a_wrong_password_is_named(broker):
    with pytest.raises(Undelivered, match="Not authorized"):
        Session(Broker.at(f"mqtt://gate:wrong@127.0.0.1:{broker.port}"))


@pytest.mark.parametrize("url", ["http://a", "mqtt://", "mqtt://a:secret", "mqtt://u:secret@a/+"])
def test_a_bad_url_is_refused_without_being_repeated(url):
    with pytest.raises(ValueError) as refused:
        Broker.at(url)
    assert "secret" not in str(refused.value)


@given(st.text())
def test_any_name_makes_one_plain_topic_level_of_its_own(name):
    assert re.fullmatch("[a-z0-9_-]{1,45}", topic_level(name))
    assert topic_level(name) != topic_level(name + "/")


def test_a_broker_without_qos_1_is_named(tmp_path):
    weak = MosquittoProcess(tmp_path, options=["max_qos 0"])
    with running(weak), pytest.raises(Undelivered, match="does not offer QoS 1"):
        Session(Broker.at(weak.url))


def test_a_broker_that_retains_nothing_gets_all_but_discovery(tmp_path, caplog):
    weak = MosquittoProcess(tmp_path, options=["retain_available false"])
    with running(weak), weak.subscribed() as messages:
        session = Session(Broker.at(weak.url))
        session.publish("a/config", "{}", retain=True)
        session.publish("a/decision", "{}")
        assert arriving(messages, "/decision") == messages
    assert "does not retain" in caplog.records[0].cause
