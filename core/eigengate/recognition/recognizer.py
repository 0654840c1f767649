"""What the rest of recognition needs from a way of comparing faces."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from eigengate.recognition.sample import Floats, Indices, Sample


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

    The basis explains the people that it was fitted to, so codings serve for them. Anyone who
    came later is kept `whole`, or what sets them apart would be lost.
    """

    rows: Floats
    starts: Indices
    whole: bool

    def of(self, person: int) -> "Templates":
        stop = self.starts[person + 1] if person + 1 < len(self.starts) else len(self.rows)
        return Templates(self.rows[self.starts[person] : stop], np.zeros(1, np.intp), self.whole)

    def best(self, scores: Floats) -> Floats:
        """(m, rows) to (m, p): each person's best row."""
        if len(self.starts) == len(self.rows):
            return scores
        return np.maximum.reduceat(scores, self.starts, axis=1)


class Recognizer(Protocol):
    def probes(self, features: Floats) -> Probes: ...

    def templates(self, sample: Sample, *, whole: bool) -> Templates: ...

    def scores(self, probes: Probes, templates: Templates) -> Floats:
        """(m, p), higher for more alike, and near to normally distributed for strangers."""

    def is_face(self, probes: Probes) -> bool:
        """Whether the first probe can be a face at all."""
