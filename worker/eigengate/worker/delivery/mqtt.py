"""Publishes events over MQTT, and announces each door to Home Assistant as an event entity."""

import hashlib
import json
import logging
import math
import re
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

import sqlalchemy as sa

from eigengate.store import tables
from eigengate.store.database import Database
from eigengate.store.polling import Loop
from eigengate.store.records import cursors
from eigengate.store.records.audit import Event, Filter, Kind
from eigengate.worker.delivery.broker import Broker, Session
from eigengate.worker.delivery.follower import POLL, Follower, Undelivered, fields

log = logging.getLogger(__name__)

_CURSOR = "mqtt"
# An automation may open a door on a decision, and by then the person has left.
_FRESH_SECONDS = 30


def topic_level(name: str) -> str:
    """Stands for a name in topics and ids: a readable part, and a hash that keeps names apart."""
    readable = "_".join(re.findall("[a-z0-9]+", name.lower()))[:32] or "door"
    return f"{readable}-{hashlib.sha256(name.encode()).hexdigest()[:12]}"


class Publisher:
    def __init__(self, database: Database, broker: Broker) -> None:
        self._database, self._broker = database, broker
        self._loop = Loop("mqtt", self._step, POLL)
        self._follower = Follower(database, self._loop.stopping)
        self._session: Session | None = None
        self._failures = 0

    @contextmanager
    def running(self) -> Iterator[None]:
        # The cursor exists from any earlier start.
        with suppress(sa.exc.IntegrityError), self._database.write() as connection:
            cursors.create(connection, _CURSOR)
        try:
            with closing(self._follower), self._loop:
                yield
        finally:
            self._disconnect()

    def _step(self) -> None:
        if not (self._session and self._session.is_alive()):
            self._connect()
        elif self._follower.due(_CURSOR):
            session = self._session
            self._follower.deliver(_CURSOR, Filter(), lambda event: self._send(session, event))

    def _connect(self) -> None:
        self._disconnect()
        with self._database.read() as connection:
            doors = connection.scalars(sa.select(tables.doors.c.name)).all()
        try:
            self._session = Session(self._broker)
            # A broker that restarts may have lost what it retained.
            for door in doors:
                self._announce(self._session, door, exists=True)
        except Undelivered as error:
            log.warning("broker unavailable", extra={"cause": str(error)})
            self._disconnect()
            self._failures += 1
            # Short, so that a decision made just after the broker is back is still fresh.
            self._loop.stopping.wait(min(cursors.back_off(self._failures), 4))
        else:
            self._failures = 0
            log.info("broker connected")

    def _disconnect(self) -> None:
        if self._session:
            self._session.close()
            self._session = None

    def _send(self, session: Session, event: Event) -> None:
        if event.kind is Kind.DECISION:
            return self._send_decision(session, event)
        if event.kind in (Kind.DOOR_CREATED, Kind.DOOR_DELETED):
            self._announce(session, event.door or "", exists=event.kind is Kind.DOOR_CREATED)
        topic = f"{self._broker.prefix}/events/{event.kind}"
        return session.publish(topic, json.dumps(fields(event)))

    def _send_decision(self, session: Session, event: Event) -> None:
        left = math.ceil(event.time + _FRESH_SECONDS - time.time())
        if left > 0:
            payload = {"event_type": "allowed" if event.allowed else "denied", **fields(event)}
            session.publish(self._decisions(event.door or ""), json.dumps(payload), expiry=left)
        else:
            log.warning("decision too old to publish", extra={"event_id": event.id})

    def _decisions(self, door: str) -> str:
        return f"{self._broker.prefix}/doors/{topic_level(door)}/decision"

    def _announce(self, session: Session, door: str, *, exists: bool) -> None:
        prefix, level = self._broker.prefix, topic_level(door)
        identity = f"{prefix}-{level}"
        entity = {
            "name": "Decision",
            "unique_id": identity,
            "state_topic": self._decisions(door),
            "event_types": ["allowed", "denied"],
            "device": {"identifiers": [identity], "name": door, "manufacturer": "Eigengate"},
            "origin": {"name": "Eigengate"},
        }
        topic = f"homeassistant/event/{prefix}/{level}/config"
        # An empty payload removes both the entity and the retained message.
        session.publish(topic, json.dumps(entity) if exists else "", retain=True)
