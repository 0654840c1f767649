"""Running ONNX networks."""

import functools
import os
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, TypeVar

from numpy.typing import NDArray

from eigengate.vision.errors import ExtractorMissing
from eigengate.vision.networks.catalog import Network

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

T = TypeVar("T")
U = TypeVar("U")


def run(network: Network, batch: NDArray[Any]) -> list[NDArray[Any]]:
    """A network's outputs."""
    with _TRAFFIC.threads() as threads:
        session, name = _session(network, threads)
        outputs: list[NDArray[Any]] = session.run(None, {name: batch})
        return outputs


def load(network: Network) -> None:
    """Does now what the first `run` would."""
    for threads in {1, _TRAFFIC.most}:
        _session(network, threads)


def together(work: Callable[[T], U], items: Sequence[T]) -> list[U]:
    """`work` on each item. A lone request spreads them over its threads, which keeps those busier
    than sharing each run of a network does."""
    if len(items) < 2:
        return list(map(work, items))
    with _TRAFFIC.threads() as threads:
        # An odd one out would leave a thread idle.
        spread = len(items) // threads * threads if threads > 1 else 0
        done = list(_TRAFFIC.helpers.map(work, items[:spread])) if spread else []
    return done + list(map(work, items[spread:]))


def allow_threads(threads: int) -> None:
    """Sets how many threads a request may use while no other runs, for the whole process."""
    _TRAFFIC.most = threads


class _Traffic:
    """A second thread speeds up a lone request, and only wastes time among several."""

    def __init__(self) -> None:
        self.most = 1
        self._running, self._local = threading.Lock(), threading.local()
        self._crowded_until = 0.0

    @functools.cached_property
    def helpers(self) -> ThreadPoolExecutor:
        return ThreadPoolExecutor(self.most, "faces", setattr, (self._local, "is_helper", True))

    @contextmanager
    def threads(self) -> Iterator[int]:
        if getattr(self._local, "is_helper", False):
            yield 1
            return
        if not (first := self._running.acquire(blocking=False)):
            self._crowded_until = time.monotonic() + 0.5
        try:
            yield self.most if time.monotonic() > self._crowded_until else 1
        finally:
            if first:
                self._running.release()


_TRAFFIC = _Traffic()


@functools.lru_cache(1)  # A network's sessions are made one after the other.
def _prepared(network: Network) -> bytes:
    from eigengate.vision.networks import graphs

    return graphs.prepared(network)


@functools.cache
def _session(network: Network, threads: int) -> tuple["InferenceSession", str]:
    """A session, and the name of its input."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Or the import queues a report for Microsoft.
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.inter_op_num_threads = threads, 1
    # Between runs, a spinning thread would take the core that something else needs.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    options.log_severity_level = 3
    try:
        session = onnxruntime.InferenceSession(
            _prepared(network), options, ["CPUExecutionProvider"]
        )
    except Exception as error:  # onnxruntime's errors share no narrower base.
        raise ExtractorMissing(f"cannot load {network.file}: {error}") from error
    return session, session.get_inputs()[0].name
