"""A fitted gallery."""

from dataclasses import dataclass, fields, is_dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from eigengate.recognition.calibration.impostors import Calibration
from eigengate.recognition.sample import Floats
from eigengate.recognition.scoring.metric import Centroids
from eigengate.recognition.scoring.recognizer import Recognizer, Templates
from eigengate.recognition.search.index import Index
from eigengate.recognition.summary import Summary


@dataclass(frozen=True)
class Factors:
    """The factorization as users see it: features ≈ mean + coding @ basis, with basis (k, d).

    `strengths` (k,) falls, and says how much of the data each basis vector carries. Under a
    metric the recognizer holds the basis, and `mean` and `basis` are empty.
    """

    mean: Floats
    basis: Floats
    strengths: Floats


@dataclass(frozen=True)
class Learned:
    """The part of a model that does not grow with its people."""

    summary: Summary
    factors: Factors
    recognizer: Recognizer
    calibration: Calibration


@dataclass(frozen=True)
class Increment:
    """People who were coded after a model was fitted. They replace its entries for their keys."""

    keys: NDArray[np.int64]
    names: list[str]
    templates: Templates


@dataclass(frozen=True)
class FittedModel(Learned):
    """`keys` and `names` give the people of `templates`, in its order."""

    keys: NDArray[np.int64]
    names: list[str]
    templates: Templates | Index

    @cached_property
    def bytes(self) -> int:
        """The size of its arrays."""

        def size(part: object) -> int:
            if isinstance(part, np.ndarray):
                return part.nbytes
            if is_dataclass(part):
                return sum(size(getattr(part, field.name)) for field in fields(part))
            return sum(map(size, part)) if isinstance(part, list) and part is not self.names else 0

        return size(self)

    def code(self, features: Floats) -> Floats:
        """(m, d) to (m, k): coordinates along the axes whose strengths `factors` gives."""
        if len(self.factors.basis):
            codings: Floats = (features - self.factors.mean) @ self.factors.basis.T
            return codings
        if not isinstance(self.recognizer, Centroids):
            return features[:, :0]
        view = self.recognizer.views[-1 if self.recognizer.embedding else 0]
        # Each band has axes of its own; the one across the eyes stands for them.
        coding: Floats = view.probes(self.recognizer.prepared(features))[0]
        return coding[(len(coding) - 1) // 2, ...]
