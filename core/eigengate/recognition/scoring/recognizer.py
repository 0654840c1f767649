"""What the rest of recognition needs from a way of comparing faces."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from eigengate.recognition.sample import Floats, Indices, Sample, runs
from eigengate.vision.extractor import Extractor


@dataclass(frozen=True)
class Factors:
    """The factorization as users see it: x ≈ mean + coding @ basis, with basis (k, d).

    x is a face's features, or in a neural gallery a person's template. `strengths` (k,) falls, and
    says how much of the data each basis vector carries. Under a metric the recognizer holds the
    basis, and `mean` and `basis` are empty.
    """

    mean: Floats
    basis: Floats
    strengths: Floats

    def code(self, x: Floats) -> Floats:
        codings: Floats = (x - self.mean) @ self.basis.T if len(self.basis) else x[:, :0]
        return codings


@dataclass(frozen=True)
class Probes:
    """m faces to compare.

    coding: (m, k) their coordinates in the basis.
    whole: (m, d) the same faces with nothing left out.
    """

    coding: Floats
    whole: Floats


@dataclass(frozen=True)
class Templates:
    """What p people are compared by: one or more consecutive rows each, from `starts` on.

    The basis explains the people that it was fitted to, so codings serve for them. In a small
    gallery, anyone who came later is kept `whole`, or what sets them apart would be lost.
    """

    rows: Floats
    starts: Indices
    whole: bool

    def of(self, people: Indices) -> "Templates":
        """The templates of some of the people."""
        rows, starts = runs(self.starts, len(self.rows), people)
        return Templates(self.rows[rows], starts, self.whole)

    def best(self, scores: Floats) -> Floats:
        """(m, rows) to (m, p): each person's best row."""
        if len(self.starts) == len(self.rows):
            return scores
        return np.maximum.reduceat(scores, self.starts, axis=1)


class Recognizer(ABC):
    """Each takes back only the kind of `Probes` that it makes."""

    codes_alone: ClassVar[bool] = False
    """Whether a template depends on its own person only, and so outlasts a new fit."""

    @abstractmethod
    def probes(self, features: Floats) -> Probes: ...

    @abstractmethod
    def templates(self, sample: Sample, *, whole: bool) -> Templates: ...

    @abstractmethod
    def scores(self, probes: Any, templates: Templates) -> Floats:
        """(m, p), higher for more alike, and near to normally distributed for impostors."""

    @abstractmethod
    def sketched(self) -> int:
        """In so many of a coding's first numbers, a match lies at a small angle to the probe."""

    @abstractmethod
    def outsiders(self, enrolled: Floats, new: Floats, threshold: float) -> list[int]:
        """The rows of `new` that are not to be filed with one person's `enrolled` faces, if any."""

    def coordinates(self, features: Floats, factors: Factors) -> Floats:
        """(m, d) to (m, k), along the axes whose strengths the model's `factors` give."""
        return factors.code(features)

    def fused(self, frames: Floats) -> Floats:
        """One probe (d,) for several frames (n, d) of one face."""
        mean: Floats = frames.mean(axis=0)
        return mean

    def is_current(self, extractor: Extractor) -> bool:
        """Whether what it took from an extractor of the same name still holds."""
        return True

    def is_face(self, probes: Any) -> bool:
        """Whether the first probe can be a face at all."""
        return True
