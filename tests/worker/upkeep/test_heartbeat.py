"""The heartbeat stops with any one loop."""

import os
import threading

from eigengate.store.polling import Loop
from eigengate.worker.upkeep.heartbeat import beating
from tests.support.waiting import wait_until


def test_the_file_ages_while_a_loop_hangs(tmp_path, caplog):
    file, freed = tmp_path / "heartbeat", threading.Event()
    stuck = Loop("stuck", lambda: not freed.wait(60), 0.01)
    with stuck, beating(file, [stuck], patience=0.5):
        wait_until(lambda: "worker unhealthy" in caplog.messages, "the report")
        os.utime(file, (0, 0))
        assert caplog.records[-1].tasks == ["stuck"]
        freed.set()
        wait_until(lambda: file.stat().st_mtime, "the next beat")
    assert not file.exists()
