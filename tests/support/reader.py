"""A real `eigengate reader` or `eigengate watch`."""

import json

from tests.support.process import Process
from tests.support.server import EIGENGATE, ServerProcess, clean_env
from tests.support.waiting import wait_until


class CameraCommand(Process):
    def __init__(self, folder, *words, env):
        super().__init__(folder, clean_env(HOME=str(folder), **env))
        self.words = words

    def command(self):
        return [str(word) for word in (EIGENGATE, *self.words, "--json")]

    def ready(self):
        return True

    events = ServerProcess.events

    def wait_for(self, event, times=1):
        wait_until(
            lambda: self._up() and len(self.events(event)) >= times, f"{event} in {self.log}"
        )

    def printed(self, least=0):
        """The objects on its standard output, once there are enough."""

        def lines():
            return self.stdout.read_text().split("\n")[:-1]

        wait_until(lambda: len(lines()) >= least or not self._up(), f"line {least}; see {self.log}")
        return [json.loads(line) for line in lines()]
