"""The extractors: how a gallery finds faces and measures them."""

import re
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from eigengate.vision.errors import ExtractorMissing
from eigengate.vision.extractor import Features, Framing
from eigengate.vision.networks import runtime
from eigengate.vision.networks.catalog import Network
from eigengate.vision.networks.embedder import Embedder
from eigengate.vision.networks.weights import survey

if TYPE_CHECKING:
    from eigengate.vision.liveness.network import AttackDetector
    from eigengate.vision.pipeline import Pipeline

_ADVICE = "run `eigengate models pull`, or start with `--models DIR`"


class Vision:
    """The extractors that this machine can run. Threads may share it, and it can be pickled."""

    def __init__(self, models: Path | None = None, cores: int = 1) -> None:
        self._weights, self.cores = survey(models), cores

    @cached_property
    def _pipelines(self) -> dict[str, "Pipeline"]:
        from eigengate.vision.pipeline import every  # OpenCV is slow to load.

        pipelines: dict[str, Pipeline] = {}
        for each in every(self._weights, self.cores):
            pipelines.setdefault(each.extractor.name, each)
        return pipelines

    def choose(self, framing: Framing, features: Features, embedder: str = "") -> "Pipeline":
        """The strongest pipeline with these settings. `embedder` is a file or a fingerprint."""
        wanted = self._fingerprint(embedder) if embedder else ""
        for pipeline in self._pipelines.values():
            extractor = pipeline.extractor
            is_of_kind = pipeline.framing == framing and features in (
                Features.AUTO,
                extractor.features,
            )
            if is_of_kind and wanted in ("", extractor.embedder):
                return pipeline
        lacking = [] if self._weights.yunet else ["the YuNet detector"]
        lacking += [] if self._weights.embedders else ["an embedder"]
        raise ExtractorMissing(f"neural features need {' and '.join(lacking)}: {_ADVICE}")

    @property
    def embedders(self) -> tuple[Embedder, ...]:
        return self._weights.embedders

    def _fingerprint(self, name: str) -> str:
        for one in self.embedders:
            if name in (one.fingerprint, one.network.file.name, one.network.file.stem):
                return one.fingerprint
        known = ", ".join(one.network.file.name for one in self.embedders) or "none"
        raise ExtractorMissing(f"this server lacks the embedder {name[:80]!r}; it has {known}")

    @cached_property
    def attack_detector(self) -> "AttackDetector | None":
        from eigengate.vision.liveness.network import AttackDetector  # OpenCV is slow to load.

        return AttackDetector(self._weights.liveness) if self._weights.liveness else None

    def needed_detector(self) -> "AttackDetector":
        if not self.attack_detector:
            raise ExtractorMissing(
                "this server lacks the liveness model: run `eigengate models pull`"
            )
        return self.attack_detector

    @property
    def embedder(self) -> Embedder | None:
        """That of new galleries."""
        return next(iter(self._weights.embedders), None) if self._weights.yunet else None

    def warm_up(self) -> None:
        """Loads the networks of new galleries, which would cost the first call a second."""
        self.choose(Framing.DETECT, Features.AUTO)  # It settles how many threads they may use.
        if self.embedder and self._weights.yunet:
            runtime.load(self.embedder.network)
            runtime.load(Network(self._weights.yunet, is_yunet=True))
        if self._weights.liveness:
            runtime.load(Network(self._weights.liveness))

    def named(self, name: str) -> "Pipeline":
        """The pipeline of an extractor. A texture model of version 1 is served by version 2."""
        if pipeline := self._pipelines.get(re.sub(r"/texture-1$", "/texture-2", name)):
            return pipeline
        raise ExtractorMissing(f"this server lacks the extractor {name!r}: {self._lack(name)}")

    def _lack(self, name: str) -> str:
        if "/yunet/" in name and not self._weights.yunet:
            return f"it has no YuNet detector; {_ADVICE}"
        fingerprint = name.rpartition("-")[2]
        if f"/{Features.NEURAL}-" in name and all(
            embedder.fingerprint != fingerprint for embedder in self._weights.embedders
        ):
            return f"it has no embedder with the fingerprint {fingerprint}; {_ADVICE}"
        return "another version of Eigengate made it; train the gallery with features chosen anew"
