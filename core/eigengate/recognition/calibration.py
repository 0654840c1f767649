"""From a false accept rate to a threshold."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from eigengate.recognition.sample import Floats


@dataclass(frozen=True)
class Strangers:
    """How a stranger scores against one person: Student's t, wider the less was seen."""

    centre: float
    spread: float
    freedom: float

    def threshold(self, false_accept_rate: float, people: int) -> float:
        """The score that the best of `people` comparisons passes at that rate."""
        each = -math.expm1(math.log1p(-false_accept_rate) / max(people, 1))
        return self.centre - self.spread * float(special.stdtrit(self.freedom, each))


# Correlations of pixels between people, taken on the side of the sets where they are highest.
CORRELATION = Strangers(0.9, 0.25, 1000)


def strangers(scores: Floats, people: int) -> Strangers:
    """Fits the upper half of scores between different people."""
    centre, high = np.quantile(scores, [0.5, 0.95])
    spread = max(float(high - centre) / 1.645, float(scores.std()), 0.05)
    return Strangers(float(centre), spread, min(people * (people - 1) / 2, 300))
