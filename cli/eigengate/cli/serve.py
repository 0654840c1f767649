"""`eigengate serve` and `worker`. `running` wires the parts together."""

from eigengate.cli.options import grouped
from eigengate.cli.settings import Backing, Folders, Listening, Logging, Publishing, Refits, Serving


@grouped
def serve(
    folders: Folders,
    listening: Listening,
    serving: Serving,
    backing: Backing,
    refits: Refits,
    publishing: Publishing,
    logging: Logging,
) -> None:
    """Run the service, with a worker inside it, until SIGTERM or Ctrl-C."""
    from eigengate.cli import logs, running

    logs.configure(logging.log_level)
    running.serve(folders, listening, serving, backing, refits, publishing)


@grouped
def worker(
    backing: Backing, folders: Folders, refits: Refits, publishing: Publishing, logging: Logging
) -> None:
    """Refit galleries and deliver events for servers that share a PostgreSQL database."""
    from eigengate.cli import logs, running

    logs.configure(logging.log_level)
    running.work(folders, backing, refits, publishing)
