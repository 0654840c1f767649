"""`eigengate serve` and `worker`. `wiring` wires the parts together."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

from eigengate.cli.options import grouped
from eigengate.cli.server_options import (
    Backing,
    Folders,
    Health,
    Listening,
    Logging,
    Publishing,
    Pulling,
    Refits,
    Serving,
)


@grouped
def serve(
    folders: Folders,
    pulling: Pulling,
    listening: Listening,
    serving: Serving,
    backing: Backing,
    refits: Refits,
    publishing: Publishing,
    logging: Logging,
) -> None:
    """Run the service, with a worker inside it, until SIGTERM or Ctrl-C."""
    with _lasting():
        from eigengate.cli import logs, weights, wiring

    # A mistyped folder is to be reported, and not created.
    is_mistyped = folders.models and not folders.models.is_dir()
    if pulling.pull or (pulling.pull is None and not is_mistyped):
        weights.pull(folders)
    logs.configure(logging.log_level)
    wiring.serve(folders, listening, serving, backing, refits, publishing)


@grouped
def worker(
    backing: Backing,
    folders: Folders,
    refits: Refits,
    publishing: Publishing,
    health: Health,
    logging: Logging,
) -> None:
    """Refit galleries and deliver events for servers that share a PostgreSQL database."""
    with _lasting():
        from eigengate.cli import logs, wiring

    logs.configure(logging.log_level)
    wiring.work(folders, backing, refits, publishing, health)


@contextmanager
def _lasting() -> Iterator[None]:
    """Spares the garbage collector from walking, again and again, modules that never die."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
