"""An ONNX network that turns an aligned face into a vector."""

import functools
import hashlib
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from eigengate.vision.errors import ExtractorMissing
from eigengate.vision.extractor import THREADS, Embedding, Vector
from eigengate.vision.face import Landmarks
from eigengate.vision.known import Recipe
from eigengate.vision.pictures import Pixels

if TYPE_CHECKING:
    from onnxruntime import InferenceSession


@dataclass(frozen=True)
class Embedder:
    weights: Path
    sha256: str
    recipe: Recipe

    @property
    def fingerprint(self) -> str:
        """Changes with whatever would change an embedding."""
        r = self.recipe
        parts = (self.sha256, r.input_size, r.landmarks, r.channels, r.mean, r.std)
        return hashlib.sha256(repr(parts).encode()).hexdigest()[:10]

    @property
    def embedding(self) -> Embedding:
        r = self.recipe
        return Embedding(r.output_size, r.median_cosine, r.rare_cosine)

    def embed(self, pixels: Pixels, landmarks: Landmarks) -> Vector:
        """The face's embedding, of unit length."""
        from eigengate.vision.alignment import colour, similarity, warp  # OpenCV is slow to load.

        r = self.recipe
        used = [at for at, point in enumerate(r.landmarks) if point]
        affine = similarity(landmarks[used], np.array([r.landmarks[at] for at in used]))
        output = self.run(colour(warp(pixels, affine, (r.input_size, r.input_size))))
        return output / max(np.linalg.norm(output), np.float32(1e-12))

    def run(self, aligned: Pixels) -> Vector:
        """The network's raw output for an aligned RGB face."""
        r = self.recipe
        planes = aligned.transpose(2, 0, 1)[:: 1 if r.channels == "rgb" else -1]
        mean, std = np.array([r.mean, r.std], np.float32)[..., None, None]
        batch = ((planes.astype(np.float32, order="C") - mean) / std)[None]
        with _TRAFFIC.threads() as threads:
            session = _session(self, threads)
            output = session.run(None, {session.get_inputs()[0].name: batch})[0]
        return np.asarray(output, np.float32).ravel()


class _Traffic:
    """A second thread speeds up a lone request, and only wastes time among several."""

    def __init__(self) -> None:
        self._running = threading.Lock()
        self._crowded_until = 0.0

    @contextmanager
    def threads(self) -> Iterator[int]:
        if not (first := self._running.acquire(blocking=False)):
            self._crowded_until = time.monotonic() + 0.5
        try:
            yield THREADS if time.monotonic() > self._crowded_until else 1
        finally:
            if first:
                self._running.release()


_TRAFFIC = _Traffic()


@functools.cache
def _session(embedder: Embedder, threads: int) -> "InferenceSession":
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.inter_op_num_threads = threads, 1
    # Between runs, a spinning thread would take the core that something else needs.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    options.log_severity_level = 3
    try:
        return onnxruntime.InferenceSession(embedder.weights, options, ["CPUExecutionProvider"])
    except Exception as error:  # onnxruntime's errors share no narrower base.
        raise ExtractorMissing(f"cannot load {embedder.weights}: {error}") from error
