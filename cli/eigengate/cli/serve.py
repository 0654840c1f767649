"""`eigengate serve` and `worker`. `running` wires the parts together."""

from eigengate.cli.options import grouped
from eigengate.cli.settings import Backing, Folders, Listening, Refits


@grouped
def serve(folders: Folders, listening: Listening, backing: Backing, refits: Refits) -> None:
    """Run the service, with a worker inside it, until SIGTERM or Ctrl-C."""
    from eigengate.cli import running

    running.serve(folders, listening, backing, refits)


@grouped
def worker(backing: Backing, folders: Folders, refits: Refits) -> None:
    """Refit galleries for servers that share a PostgreSQL database."""
    from eigengate.cli import running

    running.work(folders, backing, refits)
