"""A real `eigengate worker`."""

from tests.support.process import Process
from tests.support.server import EIGENGATE, ServerProcess, clean_env


class WorkerProcess(Process):
    def __init__(self, folder, database, *args, env=None):
        super().__init__(folder, clean_env(**env or {}))
        self.args = ("--database", database, "--data", folder / "data", *args)

    def command(self):
        return [str(word) for word in (EIGENGATE, "worker", *self.args)]

    def ready(self):
        return "worker ready" in self.stdout.read_text()

    events = ServerProcess.events
