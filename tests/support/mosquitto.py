"""A real Mosquitto, and a subscriber to it."""

import contextlib
import getpass
import socket
import subprocess
from urllib.parse import quote

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion, MQTTProtocolVersion
from paho.mqtt.subscribeoptions import SubscribeOptions

from scripts.with_programs import MOSQUITTO, find
from tests.support.process import Process, free_port, require_program
from tests.support.waiting import wait_until

USER, PASSWORD = "gate", "p@ss/word"


class MosquittoProcess(Process):
    """Listens on loopback, asks for a password and saves nothing.

    Given a trustme certificate, `url` names a second port that speaks TLS. Given
    `writable` topics, the account may publish to no others.
    """

    def __init__(self, folder, certificate=None, writable=None, options=()):
        super().__init__(folder)
        self.program = require_program(find(MOSQUITTO) or MOSQUITTO.name)
        self.port = port = free_port()
        passwords = folder / "passwords"
        tool = require_program("mosquitto_passwd")
        subprocess.run([tool, "-c", "-b", passwords, USER, PASSWORD], check=True)
        # Started as root, it would otherwise become a user who cannot read the folder.
        lines = [f"user {getpass.getuser()}", f"password_file {passwords}"]
        if writable:
            rules = [f"user {USER}", "topic read #", *(f"topic write {x}" for x in writable)]
            (folder / "acl").write_text("\n".join(rules) + "\n")
            lines.append(f"acl_file {folder / 'acl'}")
        lines += [f"listener {port} 127.0.0.1", *options]
        if certificate:
            port, pem = free_port(), folder / "broker.pem"
            certificate.private_key_and_cert_chain_pem.write_to_path(pem)
            lines += [f"listener {port} 127.0.0.1", f"certfile {pem}", f"keyfile {pem}"]
        (folder / "mosquitto.conf").write_text("\n".join(lines) + "\n")
        scheme = "mqtts" if certificate else "mqtt"
        self.url = f"{scheme}://{USER}:{quote(PASSWORD, safe='')}@127.0.0.1:{port}"

    def command(self):
        return [self.program, "-c", "mosquitto.conf"]

    def ready(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    @contextlib.contextmanager
    def subscribed(self):
        """A growing list of all messages, each with the retain flag that its publisher set."""
        messages, granted = [], []
        client = Client(CallbackAPIVersion.VERSION2, protocol=MQTTProtocolVersion.MQTTv5)
        client.username_pw_set(USER, PASSWORD)
        client.on_message = lambda _client, _user, message: messages.append(message)
        client.on_subscribe = lambda *_: granted.append(True)
        client.connect("127.0.0.1", self.port)
        client.subscribe("#", options=SubscribeOptions(qos=1, retainAsPublished=True))
        client.loop_start()
        try:
            wait_until(lambda: granted, "the subscription")
            yield messages
        finally:
            client.disconnect()
            client.loop_stop()
