"""A fitted gallery."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from eigengate.recognition.calibration import Calibration
from eigengate.recognition.metric import Centroids
from eigengate.recognition.recognizer import Recognizer, Templates
from eigengate.recognition.sample import Floats
from eigengate.recognition.summary import Summary


@dataclass(frozen=True)
class Factors:
    """The factorization as users see it: features ≈ mean + coding @ basis, with basis (k, d).

    `strengths` (k,) falls, and says how much of the data each basis vector carries.
    """

    mean: Floats
    basis: Floats
    strengths: Floats


@dataclass(frozen=True)
class Model:
    """`keys` and `names` give the people of `templates`, in its order."""

    summary: Summary
    factors: Factors
    recognizer: Recognizer
    calibration: Calibration
    keys: NDArray[np.int64]
    names: list[str]
    templates: Templates

    def code(self, features: Floats) -> Floats:
        """(m, d) to (m, k): coordinates in `factors.basis`."""
        if isinstance(self.recognizer, Centroids):
            return self.recognizer.probes(features).coding
        codings: Floats = (features - self.factors.mean) @ self.factors.basis.T
        return codings
