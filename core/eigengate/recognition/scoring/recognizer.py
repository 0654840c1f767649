"""What the rest of recognition needs from a way of comparing faces."""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from eigengate.recognition.sample import Floats, Indices, Sample, runs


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


class Recognizer(Protocol):
    """Each takes back only the kind of `Probes` that it makes."""

    def probes(self, features: Floats) -> Probes: ...

    def templates(self, sample: Sample, *, whole: bool) -> Templates: ...

    def scores(self, probes: Any, templates: Templates) -> Floats:
        """(m, p), higher for more alike, and near to normally distributed for impostors."""

    def sketched(self) -> list[slice]:
        """Stretches of the coding, in each of which a match lies at a small angle to the probe."""

    def is_face(self, probes: Any) -> bool:
        """Whether the first probe can be a face at all."""
