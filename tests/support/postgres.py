"""A real PostgreSQL."""

import contextlib
import os
import pwd
import shutil
import signal
import subprocess
import sys
import tempfile
import uuid
from pathlib import Path

import psycopg

from scripts.with_programs import POSTGRES, find
from tests.support.process import Process, free_port, require_program

_BECOME = (
    "import os, sys; os.chdir('/'); os.setgroups([]); os.setgid(int(sys.argv[2])); "
    "os.setuid(int(sys.argv[1])); os.execv(sys.argv[3], sys.argv[3:])"
)


class PostgresProcess(Process):
    """Listens on loopback and keeps its data over a restart. `close` removes the data."""

    def __init__(self, folder):
        super().__init__(folder)
        self.programs = Path(require_program(find(POSTGRES) or POSTGRES.name)).resolve().parent
        self.port = free_port()
        self._password = uuid.uuid4().hex
        self._as_owner = []
        # Not inside `folder`, which pytest closes to other users.
        self._home = Path(tempfile.mkdtemp(prefix="eigengate-postgres-"))
        self.data = self._home / "data"
        (password := self._home / "password").write_text(self._password)
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
            owner = pwd.getpwnam("nobody")
            for path in (self._home, password):
                os.chown(path, owner.pw_uid, owner.pw_gid)
            self._as_owner = [sys.executable, "-c", _BECOME, owner.pw_uid, owner.pw_gid]
        options = ["--username=eigengate", "--auth=scram-sha-256", f"--pwfile={password}"]
        options += ["--encoding=UTF8", "--locale=C", "--no-sync"]
        subprocess.run(self._words("initdb", *options), check=True, stdout=subprocess.DEVNULL)

    def command(self):
        return self._words("postgres", "-h", "127.0.0.1", "-p", self.port, "-k", "")

    def ready(self):
        try:
            psycopg.connect(self.url(), connect_timeout=30).close()
        except psycopg.OperationalError:
            return False
        return True

    def stop(self):
        if self.process:
            self.process.send_signal(signal.SIGINT)  # SIGTERM would wait for clients to leave.
        return super().stop()

    def close(self):
        self.stop()
        shutil.rmtree(self._home)

    def url(self, database="postgres"):
        return f"postgresql://eigengate:{self._password}@127.0.0.1:{self.port}/{database}"

    def create_database(self):
        """The URL of a new, empty database."""
        name = f"test_{uuid.uuid4().hex}"
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)

    def _words(self, program, *args):
        words = [*self._as_owner, self.programs / program, "-D", self.data, *args]
        return [str(word) for word in words]


@contextlib.contextmanager
def running_postgres(folder):
    with contextlib.closing(PostgresProcess(folder)) as process:
        yield process.start()
