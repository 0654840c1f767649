"""Which silent processes the watchdog ends."""

import subprocess
import sys

import pytest

from eigengate.worker.refit.watchdog import Watchdog

DEADLOCKED = "import threading; lock = threading.Lock(); lock.acquire(); lock.acquire(timeout=60)"
WORKING = "import time; end = time.monotonic() + 3\nwhile time.monotonic() < end: pass"


@pytest.mark.parametrize(("program", "is_ended"), [(DEADLOCKED, True), (WORKING, False)])
def test_only_an_idle_process_is_ended(program, is_ended):
    with subprocess.Popen([sys.executable, "-c", program]) as process:
        watchdog = Watchdog(process.pid, patience=1)
        with watchdog.loop, watchdog.listening():
            process.wait()
    assert bool(process.returncode) == bool(watchdog.finding) == is_ended
