"""A fitted gallery."""

from dataclasses import dataclass, fields, is_dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from eigengate.recognition.calibration.impostors import Calibration
from eigengate.recognition.scoring.recognizer import Factors, Recognizer, Templates
from eigengate.recognition.search.index import Index
from eigengate.recognition.summary import Summary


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
