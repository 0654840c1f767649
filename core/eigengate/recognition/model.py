"""A fitted gallery."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from eigengate.recognition.calibration import Strangers
from eigengate.recognition.recognizer import Recognizer, Templates
from eigengate.recognition.sample import Floats
from eigengate.recognition.summary import Summary


@dataclass(frozen=True)
class Factors:
    """The factorization as users see it: features ≈ mean + coding @ basis, with basis (k, d)."""

    mean: Floats
    basis: Floats


@dataclass(frozen=True)
class Model:
    """`keys` and `names` give the people of `templates`, in its order."""

    summary: Summary
    factors: Factors
    recognizer: Recognizer
    strangers: Strangers
    keys: NDArray[np.int64]
    names: list[str]
    templates: Templates
