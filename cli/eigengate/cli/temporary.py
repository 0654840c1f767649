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
from dataclasses import dataclass
from pathlib import Path

import typer

from eigengate.cli.session import Exit
from eigengate.client import Client


@dataclass(frozen=True)
class Temporary:
    address: str
    client: Client
    console: str


@contextmanager
def temporary_server(models: Path | None = None) -> Iterator[Temporary]:
    """Run `eigengate serve` on a free port and a temporary folder."""
    key = secrets.token_urlsafe()
    # The user's own settings could point this server at a real database.
    env = {name: value for name, value in os.environ.items() if not name.startswith("EIGENGATE_")}
    # The server runs in another folder.
    weights = ["--models", str(models.resolve())] if models else []
    # What it pulled would go with its folder.
    weights.append("--no-pull")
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
                said = ""
                for line in process.stdout or ():
                    said += line
                    if found := re.search(r"Console: (\S+).*gRPC on (\S+)", said, re.DOTALL):
                        with Client(found[2], api_key=key) as client:
                            yield Temporary(found[2], client, found[1])
                        return
                typer.echo(f"The temporary server did not start:\n{log.read_text()}", err=True)
                raise typer.Exit(Exit.FAILED)
            finally:
                process.terminate()
                process.communicate()
