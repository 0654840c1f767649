"""The processes of `formats`. One is started whenever none is idle, so no picture waits for one."""

import atexit
import marshal
import os
import signal
import subprocess
import sys
from collections import deque
from contextlib import suppress
from typing import Any

from eigengate.vision.errors import Flaw, PictureError, TransparencyError
from eigengate.vision.formats import limits

_idle: deque[subprocess.Popen[bytes]] = deque()


def ask(*request: Any) -> Any:
    """A worker's answer, unless that is a refusal."""
    worker = _taken()
    assert worker.stdin and worker.stdout
    try:
        marshal.dump(request, worker.stdin)
        worker.stdin.flush()
        answer = marshal.load(worker.stdout)
    except BaseException as error:
        _end(worker)
        if not isinstance(error, EOFError | OSError):
            raise
        if sys.platform != "win32" and worker.returncode == -signal.SIGPROF:
            raise limits.too_large("decoding this picture takes longer than the limit") from None
        message = f"the picture's decoder ended with status {worker.returncode}"
        raise PictureError(Flaw.UNREADABLE, message) from None
    _idle.append(worker)
    if isinstance(flaw := answer[0], str):
        raise PictureError(Flaw(flaw), answer[1]) if flaw else TransparencyError(answer[1])
    return answer


def _taken() -> subprocess.Popen[bytes]:
    with suppress(IndexError):
        while (worker := _idle.pop()).poll() is not None:
            _end(worker)
        return worker
    command, pipe = [sys.executable, "-P", "-m", "eigengate.vision.formats"], subprocess.PIPE
    # In a session of its own, it outlasts the Ctrl-C that lets a server finish its calls.
    return subprocess.Popen(command, stdin=pipe, stdout=pipe, start_new_session=True)


def _end(worker: subprocess.Popen[bytes]) -> None:
    worker.kill()
    with suppress(OSError), worker:
        pass


@atexit.register
def _end_idle() -> None:
    while _idle:
        _end(_idle.pop())


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_idle.clear)
