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

from scripts.with_programs import PGBOUNCER, POSTGRES, find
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

    def dump(self, url):
        words = [self.programs / "pg_dump", url]
        return subprocess.run(words, check=True, capture_output=True).stdout

    def _words(self, program, *args):
        words = [*self._as_owner, self.programs / program, "-D", self.data, *args]
        return [str(word) for word in words]


@contextlib.contextmanager
def running_postgres(folder):
    with contextlib.closing(PostgresProcess(folder)) as process:
        yield process.start()


class PgBouncerProcess(Process):
    """Pools a PostgreSQL by transaction, over two connections that it uses in turn."""

    def __init__(self, folder, postgres):
        super().__init__(folder)
        self.program = require_program(find(PGBOUNCER) or PGBOUNCER.name)
        self.port, self._postgres = free_port(), postgres
        (folder / "users").write_text(f'"eigengate" "{postgres._password}"\n')
        (folder / "pgbouncer.ini").write_text(
            f"[databases]\n* = host=127.0.0.1 port={postgres.port}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {self.port}\nunix_socket_dir =\n"
            "auth_type = scram-sha-256\nauth_file = users\npool_mode = transaction\n"
            "default_pool_size = 2\nserver_round_robin = 1\n"
        )

    def command(self):
        return [self.program, *(["-u", "nobody"] if os.geteuid() == 0 else []), "pgbouncer.ini"]

    def ready(self):
        try:
            psycopg.connect(self.pooled(self._postgres.url()), connect_timeout=30).close()
        except psycopg.OperationalError:
            return False
        return True

    def pooled(self, url):
        return url.replace(f":{self._postgres.port}/", f":{self.port}/")
