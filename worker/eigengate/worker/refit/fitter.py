"""The process in which fits run, so that they share neither a lock nor priority with requests."""

import multiprocessing
import os
import signal
import threading
import traceback
from collections.abc import Generator
from dataclasses import dataclass
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess

from threadpoolctl import threadpool_limits

from eigengate.store.database import Database
from eigengate.store.errors import Damaged, Unavailable
from eigengate.store.records.galleries import Gallery, Progress
from eigengate.store.sealing_keys import KeySource
from eigengate.vision.errors import ExtractorMissing
from eigengate.vision.extractors import Vision
from eigengate.worker.refit.job import Chunk, Fitted, Remeasured, Shards, refit
from eigengate.worker.refit.watchdog import Watchdog

_DYING_SECONDS = 5  # A process that is stuck in the kernel outlives even a kill.


@dataclass(frozen=True)
class Failed:
    """Any caller may read the `cause`. The `detail` can hold paths and data, and is for the log."""

    cause: str
    detail: str


Message = Progress | Remeasured | Chunk | Shards | Fitted | Failed


class Fitter:
    """The worker's handle on the process, which lives on between fits to spare their start-up."""

    def __init__(self, database: Database, vision: Vision, patience: float) -> None:
        self._arguments, self._patience = (database.url, database.keys, vision), patience
        self._child: tuple[BaseProcess, Connection] | None = None

    def start(self) -> tuple[BaseProcess, Connection]:
        if self._child is None or not self._child[0].is_alive():
            self.stop()
            context = multiprocessing.get_context("spawn")
            ours, theirs = context.Pipe()
            process = context.Process(target=_serve, args=(theirs, *self._arguments), daemon=True)
            process.start()
            theirs.close()
            self._child = process, ours
        return self._child

    def stop(self) -> None:
        if self._child:
            process, pipe = self._child
            process.kill()
            process.join(_DYING_SECONDS)
            pipe.close()
            self._child = None

    def fit(self, gallery: Gallery, heartbeat: float) -> Generator[Message | None, None, None]:
        """Yields messages up to a `Fitted` or a `Failed`, and None after each silent `heartbeat`.

        Leaving the loop earlier ends the fit.
        """
        (process, pipe), message = self.start(), None
        assert process.pid
        watchdog = Watchdog(process.pid, self._patience)
        try:
            pipe.send(gallery)
            with watchdog.loop:
                while not isinstance(message, Fitted | Failed):
                    with watchdog.listening():
                        message = pipe.recv() if pipe.poll(heartbeat) else None
                    if message is not None:
                        watchdog.heard()
                    elif watchdog.finding:
                        raise EOFError
                    yield message
        except (EOFError, OSError):
            process.join(_DYING_SECONDS)
            yield _ended(process.exitcode, watchdog.finding)
        finally:
            if watchdog.finding or not isinstance(message, Fitted | Failed):
                self.stop()


def _ended(status: int | None, hang: str | None) -> Failed:
    if hang:
        return Failed("the fit hung and was ended", f"its process was {hang}")
    detail = f"its process ended with status {status}"
    if status == -9:  # SIGKILL, which Windows has no name for.
        return Failed("the fit's process was killed, perhaps for lack of memory", detail)
    return Failed("the fit's process died; see the worker's log", detail)


def _cause(error: Exception, gallery: Gallery) -> str:
    match error:
        case ExtractorMissing():
            return (
                f"the worker lacks the extractor {gallery.extractor!r} or cannot load it; give it "
                "the server's models, as with `eigengate models pull`, and restart it"
            )
        case Damaged():
            return "a stored face or model is damaged; see the worker's log"
        case MemoryError():
            return "the worker ran out of memory"
        case Unavailable():
            return "the worker could not read the database"
    return "an internal error; see the worker's log"


def _serve(pipe: Connection, database_url: str, keys: KeySource, vision: Vision) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The worker decides when this process ends.
    threading.Thread(target=_end_with_parent, daemon=True).start()
    if hasattr(os, "nice"):
        os.nice(10)
    # BLAS threads spin while they wait for each other, so one that lacks a core stalls them all.
    threadpool_limits(max(1, vision.cores - 1))
    while True:
        try:
            gallery = pipe.recv()
        except EOFError:
            return
        try:
            # Opened for each fit, since an idle connection may not outlive a database restart.
            with Database(database_url, keys, read_only=True) as database:
                pipe.send(refit(database, vision, gallery, pipe.send))
        except Exception as error:
            pipe.send(Failed(_cause(error, gallery), traceback.format_exc()))


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(0)
