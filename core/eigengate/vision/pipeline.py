"""The extractors: how a gallery finds faces and measures them."""

from functools import cached_property
from pathlib import Path
from typing import Protocol

from eigengate.vision.errors import ExtractorMissing
from eigengate.vision.extractor import Extractor, Features, Framing, Vector
from eigengate.vision.face import PIXELS_SHAPE, Box, Face
from eigengate.vision.known import YUNET
from eigengate.vision.weights import survey

__all__ = ["PIXELS_SHAPE", "Box", "Face", "Pipeline", "Vision"]

_ADVICE = "run `eigengate models pull`, or start with `--models DIR`"


class Pipeline(Protocol):
    extractor: Extractor
    framing: Framing

    def find(self, data: bytes) -> list[Face]:
        """The faces in a picture, largest first."""

    def measure(self, face: Face) -> Vector:
        """The features of a face that this pipeline found or restored."""

    def portrait(self, face: Face) -> Vector:
        """The aligned face in grey: `PIXELS_SHAPE`, row by row."""

    def keep(self, face: Face) -> bytes:
        """What is stored of a face: a PNG with none of the picture's metadata."""

    def restore(self, crop: bytes) -> Face:
        """The face in what any pipeline kept."""


class Vision:
    """The extractors that this machine can run. Threads may share it, and it can be pickled."""

    def __init__(self, models: Path | None = None) -> None:
        self._weights = survey(models)

    @cached_property
    def _pipelines(self) -> dict[str, Pipeline]:
        from eigengate.vision import extraction  # OpenCV is slow to load.

        return {each.extractor.name: each for each in extraction.every(self._weights)}

    def choose(self, framing: Framing, features: Features) -> Pipeline:
        """The strongest pipeline with these settings."""
        for pipeline in self._pipelines.values():
            if pipeline.framing == framing and features in (
                Features.AUTO,
                pipeline.extractor.features,
            ):
                return pipeline
        lacking = [] if self._weights.yunet else ["the YuNet detector"]
        lacking += [] if self._weights.embedders else ["an embedder"]
        raise ExtractorMissing(f"neural features need {' and '.join(lacking)}: {_ADVICE}")

    def named(self, name: str) -> Pipeline:
        if pipeline := self._pipelines.get(name):
            return pipeline
        raise ExtractorMissing(f"this server lacks the extractor {name!r}: {self._lack(name)}")

    def _lack(self, name: str) -> str:
        if f"/{YUNET.name}/" in name and not self._weights.yunet:
            return f"it has no YuNet detector; {_ADVICE}"
        fingerprint = name.rpartition("-")[2]
        if f"/{Features.NEURAL}-" in name and all(
            embedder.fingerprint != fingerprint for embedder in self._weights.embedders
        ):
            return f"it has no embedder with the fingerprint {fingerprint}; {_ADVICE}"
        return "another version of Eigengate made it; train the gallery with features chosen anew"
