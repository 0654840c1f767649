"""The `serve` and `worker` commands: their options. `running` wires the parts together."""

from pathlib import Path
from typing import Annotated

from typer import Option

from eigengate.cli.options import DEFAULT_DATA
from eigengate.cli.settings import ServerSettings, WorkerSettings

Data = Annotated[
    Path, Option(envvar="EIGENGATE_DATA", help="Folder for the SQLite database and the first key.")
]
_DATABASE = Option(envvar="EIGENGATE_DATABASE", metavar="URL", help="A postgresql:// URL.")
Redis = Annotated[
    str | None,
    Option(envvar="EIGENGATE_REDIS", metavar="URL", help="A redis:// URL, to cache models in."),
]
RefitDelay = Annotated[
    float,
    Option(envvar="EIGENGATE_REFIT_DELAY", min=0, help="Quiet seconds before a refit begins."),
]
Lease = Annotated[
    float,
    Option(envvar="EIGENGATE_LEASE", min=1, help="Silent seconds before a worker loses its fit."),
]


def serve(
    data: Data = DEFAULT_DATA,
    host: Annotated[
        str, Option(envvar="EIGENGATE_HOST", help="Address to listen on.")
    ] = "127.0.0.1",
    port: Annotated[
        int, Option(envvar="EIGENGATE_PORT", min=0, max=65535, help="gRPC port; 0 for any.")
    ] = 50051,
    database: Annotated[str | None, _DATABASE] = None,
    redis: Redis = None,
    no_worker: Annotated[
        bool, Option("--no-worker", envvar="EIGENGATE_NO_WORKER", help="Leave refits to others.")
    ] = False,
    refit_delay: RefitDelay = 1.0,
    lease: Lease = 15.0,
) -> None:
    """Run the service, with a worker inside it, until SIGTERM or Ctrl-C."""
    from eigengate.cli import running

    work = WorkerSettings(database, redis, refit_delay, lease)
    running.serve(ServerSettings(data, host, port, not no_worker), work)


def worker(
    database: Annotated[str, _DATABASE],
    redis: Redis = None,
    refit_delay: RefitDelay = 1.0,
    lease: Lease = 15.0,
) -> None:
    """Refit galleries for servers that share a PostgreSQL database."""
    from eigengate.cli import running

    running.work(WorkerSettings(database, redis, refit_delay, lease))
