"""MQTT topics, and the messages by which Home Assistant discovers a door."""

import hashlib
import json
import re


def topic_level(name: str) -> str:
    """Stands for a name in topics and ids: a readable part, and a hash that keeps names apart."""
    readable = "_".join(re.findall("[a-z0-9]+", name.lower()))[:32] or "door"
    return f"{readable}-{hashlib.sha256(name.encode()).hexdigest()[:12]}"


def decision_topic(prefix: str, door: str) -> str:
    return f"{prefix}/doors/{topic_level(door)}/decision"


def discovery(prefix: str, door: str, *, exists: bool) -> dict[str, str]:
    """The payloads to retain, by topic. An empty one removes what was announced there.

    A door has device triggers, which hold no state. An event entity's last state comes back after
    a broker restart, and would open the door again.
    """
    level = topic_level(door)
    device = {"identifiers": [f"{prefix}-{level}"], "name": door, "manufacturer": "Eigengate"}
    messages = {}
    for outcome in ("allowed", "denied"):
        trigger = {
            "automation_type": "trigger",
            "type": outcome,
            "subtype": "decision",
            "topic": decision_topic(prefix, door),
            "value_template": "{{ value_json.event_type }}",
            "payload": outcome,
            "device": device,
            "origin": {"name": "Eigengate"},
        }
        topic = f"homeassistant/device_automation/{prefix}/{level}-{outcome}/config"
        messages[topic] = json.dumps(trigger) if exists else ""
    return messages
