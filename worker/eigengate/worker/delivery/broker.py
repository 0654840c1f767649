"""One connection to an MQTT 5 broker, on which each publication waits for its receipt."""

import logging
import re
import secrets
import socket
import struct
import time
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Self
from urllib.parse import unquote

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion, MQTTProtocolVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode

from eigengate.store import urls
from eigengate.worker.delivery.follower import TIMEOUT, Undelivered

log = logging.getLogger(__name__)

_PORTS = {"mqtt": 1883, "mqtts": 8883}
# Not authorized, topic name invalid and payload format invalid: sending again would not help.
_FINAL_REFUSALS = {0x87, 0x90, 0x99}


@dataclass(frozen=True)
class Broker:
    secure: bool
    host: str
    port: int
    user: str
    password: str = field(repr=False)
    prefix: str

    @classmethod
    def at(cls, url: str) -> Self:
        """Raises a ValueError that names the fault without repeating the URL."""
        parts, host, port = urls.split(url, _PORTS)
        prefix = parts.path.strip("/") or "eigengate"
        if not re.fullmatch("[A-Za-z0-9_-]+", prefix) or parts.query or parts.fragment:
            raise ValueError("after the host comes at most a prefix of letters, digits, _ and -")
        user, password = unquote(parts.username or ""), unquote(parts.password or "")
        return cls(parts.scheme == "mqtts", host, port, user, password, prefix)


class Session:
    """Never reconnects, because paho would then send what it had queued, however old."""

    def __init__(self, broker: Broker) -> None:
        self._answers: list[ReasonCode] = []
        self._refused: set[str] = set()
        self._client = client = Client(
            CallbackAPIVersion.VERSION2,
            # Every broker must accept 23 letters and digits. Equal ids would evict each other.
            client_id=f"eigengate{secrets.token_hex(7)}",
            protocol=MQTTProtocolVersion.MQTTv5,
            reconnect_on_failure=False,
        )
        self._offered: object = None
        client.on_connect, client.on_publish = self._connected, self._answered
        if broker.user:
            client.username_pw_set(broker.user, broker.password or None)
        if broker.secure:
            client.tls_set()
        try:
            client.connect(broker.host, broker.port, keepalive=int(TIMEOUT))
        except OSError as error:
            raise Undelivered(f"the broker cannot be reached: {error}") from error
        if (code := self._await("the connection")).is_failure:
            raise Undelivered(f"the broker refused the connection: {code}")
        if not getattr(self._offered, "MaximumQoS", 1):
            self.close()
            raise Undelivered("the broker does not offer QoS 1, without which events could be lost")

    def is_alive(self) -> bool:
        """Also keeps it so, if called every few seconds."""
        return self._client.socket() is not None and not self._client.loop(0)

    def publish(
        self, topic: str, payload: str, *, retain: bool = False, expiry: int | None = None
    ) -> None:
        """After `expiry` seconds, the broker drops what it still holds for absent subscribers.

        A message that the broker forbids is left out, so that it holds up no other topic.
        """
        if retain and not getattr(self._offered, "RetainAvailable", 1):
            return self._leave_out(topic, "the broker does not retain messages, as discovery needs")
        properties = Properties(PacketTypes.PUBLISH)  # type: ignore[no-untyped-call]
        if expiry:
            properties.MessageExpiryInterval = expiry
        self._client.publish(topic, payload, qos=1, retain=retain, properties=properties)
        code = self._await(f"a message on {topic}")
        if code.value in _FINAL_REFUSALS:
            self._leave_out(topic, str(code))
        elif code.is_failure:
            raise Undelivered(f"the broker refused a message on {topic}: {code}")
        return None

    def close(self) -> None:
        self._client.disconnect()

    def _leave_out(self, topic: str, cause: str) -> None:
        if topic not in self._refused:
            log.error("topic refused", extra={"topic": topic, "cause": cause})
        self._refused.add(topic)

    def _connected(
        self, _client: Client, _user: Any, _flags: Any, code: ReasonCode, offered: Any
    ) -> None:
        self._offered = offered
        self._answers.append(code)

    def _answered(self, _client: Client, _user: Any, _about: Any, code: ReasonCode, _: Any) -> None:
        self._answers.append(code)

    def _await(self, what: str) -> ReasonCode:
        deadline = time.monotonic() + TIMEOUT
        while not self._answers:
            lost = self._client.socket() is None or self._client.loop(0.1)
            if not self._answers and (lost or time.monotonic() > deadline):
                self._abort()
                raise Undelivered(f"the broker did not acknowledge {what}")
        return self._answers.pop()

    def _abort(self) -> None:
        """Discards unsent bytes, which the kernel would deliver once the network is back."""
        if isinstance(line := self._client.socket(), socket.socket):
            with suppress(OSError):
                line.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        self.close()
