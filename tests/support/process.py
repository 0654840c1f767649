"""The life of a program that a test starts."""

import contextlib
import os
import shutil
import signal
import socket
import subprocess

import pytest

from tests.support.waiting import wait_until


def require_program(name):
    """The path of a program. Without it a test is skipped, except in CI, where it fails."""
    if path := shutil.which(name):
        return path
    give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
    return give_up(f"{name} is not on PATH; `make test` installs it or says how to")


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Process:
    """A server in a process group of its own. Subclasses give `command` and `ready`."""

    def __init__(self, folder, env=None):
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self.env = env
        self.stdout = folder / "stdout.log"
        self.log = folder / "stderr.log"
        self.process = None

    def command(self):
        raise NotImplementedError

    def ready(self):
        raise NotImplementedError

    def launch(self):
        """Runs the program without waiting for it. The logs hold the latest run only."""
        self.stop()
        with self.stdout.open("wb") as out, self.log.open("wb") as err:
            self.process = subprocess.Popen(
                self.command(),
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=err,
                cwd=self.folder,
                env=self.env,
                start_new_session=True,
            )
        return self

    def start(self):
        """Runs the program and waits until it answers."""
        self.launch()
        wait_until(self._up, f"{self.command()[0]} to answer; see {self.log}")
        return self

    def restart(self):
        """Stops the program if it runs, and starts it on the same port and data."""
        return self.start()

    def kill(self):
        """`kill -9` on the main process alone, which leaves its children as a crash would."""
        self.process.kill()
        self.process.wait()

    def stop(self):
        """Asks the program to end, clears away its children, and returns its exit status."""
        process, self.process = self.process, None
        if process is None:
            return None
        process.terminate()
        try:
            return process.wait(30)
        finally:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)

    def output(self):
        return self.stdout.read_text() + self.log.read_text()

    def _up(self):
        if (status := self.process.poll()) is not None:
            raise RuntimeError(f"{self.command()} ended with status {status}:\n{self.output()}")
        return self.ready()
