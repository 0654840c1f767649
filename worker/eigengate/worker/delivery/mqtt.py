"""Publishes events over MQTT.

Decisions have a thread, a connection and a cursor of their own, so that they never wait for
other events, however many there are and whatever the broker makes of them.
"""

import json
import logging
import math
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

import sqlalchemy as sa

from eigengate.store import tables
from eigengate.store.database import Database
from eigengate.store.polling import Loop
from eigengate.store.records import cursors
from eigengate.store.records.audit import DELIVERED, Event, Filter, Kind, fields
from eigengate.worker.delivery import topics
from eigengate.worker.delivery.broker import Broker, Session
from eigengate.worker.delivery.follower import POLL, Follower, Undelivered

log = logging.getLogger(__name__)

# An automation may open a door on a decision, and by then the person has left.
_FRESH_SECONDS = 30


@contextmanager
def publishing_to(database: Database, broker: Broker) -> Iterator[list[Loop]]:
    for name in (_Changes.cursor, _Decisions.cursor):
        # It exists from any earlier start.
        with suppress(sa.exc.IntegrityError), database.write() as connection:
            cursors.create(connection, name)
    with (
        _Decisions(database, broker).running() as decisions,
        _Changes(database, broker).running() as changes,
    ):
        yield [decisions, changes]


class _Feed:
    """Keeps a connection to the broker, and sends it the `wanted` events."""

    cursor: str
    wanted: Filter

    def __init__(self, database: Database, broker: Broker) -> None:
        self._database, self._broker = database, broker
        self._loop = Loop(self.cursor, self._step, POLL)
        self._follower = Follower(database, self._loop.stopping)
        self._session: Session | None = None
        self._failures = 0

    @contextmanager
    def running(self) -> Iterator[Loop]:
        try:
            with closing(self._follower), self._loop:
                yield self._loop
        finally:
            self._disconnect()

    def _begin(self, session: Session) -> None:
        """Sends what a new connection starts with."""

    def _send(self, session: Session, event: Event) -> None:
        raise NotImplementedError

    def _step(self) -> None:
        session = self._session
        if not (session and session.is_alive()):
            return self._connect()

        def send(event: Event) -> None:
            self._send(session, event)
            self._loop.beat()

        if self._follower.due(self.cursor):
            self._follower.deliver(self.cursor, self.wanted, send)
        return None

    def _connect(self) -> None:
        self._disconnect()
        try:
            self._session = Session(self._broker)
            try:
                self._begin(self._session)
            except BaseException:
                self._disconnect()
                raise
        except Undelivered as error:
            log.warning("broker unavailable", extra={"feed": self.cursor, "cause": str(error)})
            self._failures += 1
            # Short, so that a decision made just after the broker is back is still fresh.
            self._loop.stopping.wait(cursors.back_off(min(self._failures, 3)))
        else:
            self._failures = 0
            log.info("broker connected", extra={"feed": self.cursor})

    def _disconnect(self) -> None:
        if self._session:
            self._session.close()
            self._session = None


class _Decisions(_Feed):
    cursor = "mqtt-decisions"
    wanted = Filter([Kind.DECISION])

    def _send(self, session: Session, event: Event) -> None:
        left = math.ceil(_FRESH_SECONDS - abs(time.time() - event.time))
        if left > 0:
            topic = topics.decision_topic(self._broker.prefix, event.door or "")
            refusal = "prompted" if event.reason == "turn_head" else "denied"
            payload = {"event_type": "allowed" if event.allowed else refusal, **fields(event)}
            session.publish(topic, json.dumps(payload), expiry=left)
        else:
            log.warning("decision too old to publish", extra={"event_id": event.id})


class _Changes(_Feed):
    """Every other event but trials, and the announcements of doors."""

    cursor = "mqtt"
    wanted = Filter(DELIVERED - {Kind.DECISION})

    def _begin(self, session: Session) -> None:
        # A broker that restarts may have lost what it retained.
        with self._database.read() as connection:
            doors = connection.scalars(sa.select(tables.doors.c.name)).all()
        for door in doors:
            self._announce(session, door, exists=True)
            self._loop.beat()

    def _send(self, session: Session, event: Event) -> None:
        if event.kind in (Kind.DOOR_CREATED, Kind.DOOR_DELETED):
            self._announce(session, event.door or "", exists=event.kind is Kind.DOOR_CREATED)
        session.publish(f"{self._broker.prefix}/events/{event.kind}", json.dumps(fields(event)))

    def _announce(self, session: Session, door: str, *, exists: bool) -> None:
        for topic, payload in topics.discovery(self._broker.prefix, door, exists=exists).items():
            session.publish(topic, payload, retain=True)
