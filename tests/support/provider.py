"""A real OpenID provider, which `make test` installs. It signs in whomever it is told to."""

import socket
from pathlib import Path

from tests.support.process import Process, free_port, require_program

PROGRAM = Path(__file__).parents[2] / ".tools/oidc/bin/oidc-provider-mock"


class ProviderProcess(Process):
    def __init__(self, folder):
        super().__init__(folder)
        self.program, self.port = require_program(str(PROGRAM)), free_port()
        self.url = f"http://localhost:{self.port}"

    def command(self):
        return [self.program, "--port", str(self.port), "--require-nonce", "true"]

    def ready(self):
        with socket.socket() as probe:
            return not probe.connect_ex(("127.0.0.1", self.port))
