"""Events through a real Mosquitto."""

import json
import re
import time

import pytest
import trustme
from hypothesis import given
from hypothesis import strategies as st

from eigengate.store.database import Database, sqlite_url
from eigengate.store.records import audit
from eigengate.worker.delivery.broker import Broker, Session
from eigengate.worker.delivery.follower import Undelivered
from eigengate.worker.delivery.mqtt import Publisher, topic_level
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
                door = client.create_door("Front/+/#", gallery="staff/#")
                decision = door.decide(orl["s1"][0], card="1")
                (config,), (heard,) = arriving(messages, "/config"), arriving(messages, "/decision")
            entity, payload = json.loads(config.payload), json.loads(heard.payload)
            assert re.fullmatch(r"homeassistant/event/eigengate/front-\w+/config", config.topic)
            assert (entity["state_topic"], entity["device"]["name"]) == (heard.topic, "Front/+/#")
            assert payload["event_type"] == "denied" and "denied" in entity["event_types"]
            assert (payload["event_id"], payload["reason"]) == (decision.event_id, "unknown_card")
            assert config.retain and not heard.retain
            assert 0 < heard.properties.MessageExpiryInterval <= 30

            tls.restart()
            with tls.subscribed() as messages:
                assert arriving(messages, "/config")[0].payload == config.payload
                client.delete_door("Front/+/#")
                arriving(messages, "/events/door_deleted")
                removal = arriving(messages, "/config")[-1]
            assert (removal.topic, removal.payload, removal.retain) == (config.topic, b"", True)


def test_after_an_outage_only_stale_decisions_are_left_out(broker, tmp_path):
    broker.stop()
    with Database(sqlite_url(tmp_path)) as database:
        with Publisher(database, Broker.at(broker.url)).running(), database.write() as connection:
            old, decision = time.time() - 31, {"door": "front", "allowed": True}
            audit.add(connection, audit.Kind.DECISION, None, time=old, **decision)
            change = audit.add(connection, audit.Kind.ENROLLED, None, time=old)
            fresh = audit.add(connection, audit.Kind.DECISION, None, **decision)
        broker.start()
        with broker.subscribed() as messages, Publisher(database, Broker.at(broker.url)).running():
            arriving(messages, "/decision")
    assert [json.loads(message.payload)["event_id"] for message in messages] == [change, fresh]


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
