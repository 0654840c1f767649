"""A fitted gallery."""

from dataclasses import dataclass, fields, is_dataclass
from functools import cached_property

import numpy as np

from eigengate.recognition.calibration.impostors import Calibration
from eigengate.recognition.sample import Sample
from eigengate.recognition.scoring.recognizer import Factors, Recognizer
from eigengate.recognition.search import index
from eigengate.recognition.search.index import Index, Keys, Records
from eigengate.recognition.summary import Summary


@dataclass(frozen=True)
class FittedModel:
    """All but the `index` was learned from a sample, whose people's keys are `learned_from`. So
    only the index grows with the gallery, and a large one's records are stored apart."""

    summary: Summary
    factors: Factors
    recognizer: Recognizer
    calibration: Calibration
    learned_from: Keys
    index: Index

    def code(self, sample: Sample) -> Records:
        templates = self.recognizer.templates(sample, whole=False)
        return index.records(sample.keys, templates, self.index.sketch)

    @cached_property
    def bytes(self) -> int:
        """The size of its arrays."""

        def size(part: object) -> int:
            if isinstance(part, np.ndarray):
                return part.nbytes
            if is_dataclass(part):
                return sum(size(getattr(part, field.name)) for field in fields(part))
            return sum(map(size, part)) if isinstance(part, list) else 0

        return size(self)
