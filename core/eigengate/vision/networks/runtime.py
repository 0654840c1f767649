"""Running ONNX networks."""

import functools
import os
from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

from eigengate.vision.errors import ExtractorMissing
from eigengate.vision.networks.catalog import Network
from eigengate.vision.networks.threads import PAIR

if TYPE_CHECKING:
    from onnxruntime import InferenceSession


def run(network: Network, batch: NDArray[Any]) -> list[NDArray[Any]]:
    """A network's outputs."""
    with PAIR.threads() as threads:
        session, name = _session(network, threads)
        outputs: list[NDArray[Any]] = session.run(None, {name: batch})
        return outputs


def load(network: Network) -> None:
    """Does now what the first `run` would."""
    for threads in (1, 2) if PAIR.is_allowed else (1,):
        _session(network, threads)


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
