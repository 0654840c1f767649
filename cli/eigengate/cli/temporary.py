"""A real server that lasts for one command."""

import os
import re
import secrets
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import typer

from eigengate.cli.session import Exit
from eigengate.client import Client


@contextmanager
def temporary_server(models: Path | None = None) -> Iterator[tuple[str, Client]]:
    """Run `eigengate serve` on a free port and a temporary folder; yield address and client."""
    key = secrets.token_urlsafe()
    # The user's own settings could point this server at a real database.
    env = {name: value for name, value in os.environ.items() if not name.startswith("EIGENGATE_")}
    # The server runs in another folder.
    weights = ["--models", str(models.resolve())] if models else []
    # SIGTERM would otherwise skip the clean-up and leave the server running.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with tempfile.TemporaryDirectory(prefix="eigengate-demo-") as folder:
        log = Path(folder, "server.log")
        program = [sys.executable, "-c", "from eigengate.cli import main; main()"]
        with (
            log.open("wb") as errors,
            subprocess.Popen(
                [*program, "serve", "--data", "data", "--port", "0", "--http-port", "0", *weights],
                cwd=folder,
                env=env | {"EIGENGATE_API_KEY": key},
                stdout=subprocess.PIPE,
                stderr=errors,
                text=True,
            ) as process,
        ):
            try:
                for line in process.stdout or ():
                    if announced := re.search(r"gRPC on (\S+)", line):
                        with Client(announced[1], api_key=key) as client:
                            yield announced[1], client
                        return
                typer.echo(f"The temporary server did not start:\n{log.read_text()}", err=True)
                raise typer.Exit(Exit.FAILED)
            finally:
                process.terminate()
                process.communicate()
