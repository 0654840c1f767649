"""Running ONNX networks."""

import functools
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

from eigengate.vision.errors import ExtractorMissing

if TYPE_CHECKING:
    from onnxruntime import InferenceSession


def run(weights: Path, batch: NDArray[Any], *, any_size: bool = False) -> list[NDArray[Any]]:
    """A network's outputs. `any_size` frees a convolutional one from the size that it declares."""
    with _TRAFFIC.threads() as threads:
        session = _session(weights, threads, any_size)
        outputs: list[NDArray[Any]] = session.run(None, {session.get_inputs()[0].name: batch})
        return outputs


def load(weights: Path, *, any_size: bool = False) -> None:
    """Does now what the first `run` would."""
    for threads in {1, _TRAFFIC.most}:
        _session(weights, threads, any_size)


def allow_threads(threads: int) -> None:
    """Sets how many threads a network may use while no other runs, for the whole process."""
    _TRAFFIC.most = threads


class _Traffic:
    """A second thread speeds up a lone request, and only wastes time among several."""

    def __init__(self) -> None:
        self.most = 1
        self._running = threading.Lock()
        self._crowded_until = 0.0

    @contextmanager
    def threads(self) -> Iterator[int]:
        if not (first := self._running.acquire(blocking=False)):
            self._crowded_until = time.monotonic() + 0.5
        try:
            yield self.most if time.monotonic() > self._crowded_until else 1
        finally:
            if first:
                self._running.release()


_TRAFFIC = _Traffic()


@functools.cache
def _session(weights: Path, threads: int, any_size: bool) -> "InferenceSession":
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Or the import queues a report for Microsoft.
    import onnxruntime

    from eigengate.vision.networks import graphs

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.inter_op_num_threads = threads, 1
    # Between runs, a spinning thread would take the core that something else needs.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    options.log_severity_level = 3
    try:
        return onnxruntime.InferenceSession(
            graphs.prepared(weights, any_size=any_size), options, ["CPUExecutionProvider"]
        )
    except Exception as error:  # onnxruntime's errors share no narrower base.
        raise ExtractorMissing(f"cannot load {weights}: {error}") from error
