"""A real `eigengate serve`."""

import json
import os
import re
import sys
from pathlib import Path

import grpc
from grpc_health.v1 import health_pb2, health_pb2_grpc

from tests.support.process import Process

EIGENGATE = Path(sys.executable).with_name("eigengate")
KEY = "a-key-for-tests-only"
# This process seals what it writes into a server's database with the same key.
SEALING_KEY = os.environ["EIGENGATE_SEALING_KEY"] = "5e" * 32


def clean_env(**variables):
    """This process's environment without its Eigengate settings, plus the given variables.

    A server pulls no models unless a test asks for that, and gives it a hub.
    """
    kept = {k: v for k, v in os.environ.items() if not k.startswith("EIGENGATE_")}
    return (
        kept
        | {
            "EIGENGATE_PULL": "false",
            "EIGENGATE_DRAIN_DELAY": "0",
            "EIGENGATE_SEALING_KEY": SEALING_KEY,
        }
        | variables
    )


class ServerProcess(Process):
    """Takes a free port at its first start and keeps it. `key=None` lets the server make one."""

    def __init__(self, folder, *args, env=None, data=None, port=0, key=KEY, program=EIGENGATE):
        variables = {"EIGENGATE_API_KEY": key} if key else {}
        super().__init__(folder, clean_env(**variables | (env or {})))
        self.args = args
        self.data = data or folder / "data"
        self.port = port
        self.http_port = 0
        self.key = key
        self.program = program

    @property
    def address(self):
        return f"127.0.0.1:{self.port}"

    @property
    def url(self):
        return f"http://127.0.0.1:{self.http_port}"

    def command(self):
        words = [self.program, "serve", "--data", self.data, "--port", self.port]
        words += ["--http-port", self.http_port, *self.args]
        return [str(word) for word in words]

    def ready(self):
        announced = re.search(r"gRPC on 127\.0\.0\.1:(\d+)\s", self.stdout.read_text())
        if not announced:
            return False
        self.port = int(announced[1])
        self.http_port = int(re.search(r"HTTP on \S+:(\d+)", self.stdout.read_text())[1])
        if "--tls-cert" in self.args:
            return True
        with self.channel() as channel:
            reply = health_pb2_grpc.HealthStub(channel).Check(
                health_pb2.HealthCheckRequest(), timeout=30, wait_for_ready=True
            )
        return reply.status == health_pb2.HealthCheckResponse.SERVING

    def channel(self):
        """A bare channel, which sends no key."""
        return grpc.insecure_channel(self.address, options=[("grpc.enable_http_proxy", 0)])

    def client(self):
        # Imported here so that a fault in the SDK fails only the tests that use it.
        from eigengate.client import Client

        return Client(self.address, api_key=self.key)

    def events(self, name):
        """The latest run's log records of one kind."""
        complete = self.log.read_text().split("\n")[:-1]
        records = (json.loads(line) for line in complete if line.startswith("{"))
        return [record for record in records if record.get("event") == name]
