"""From a false accept rate to a threshold."""

import bisect
import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from eigengate.recognition.sample import Floats
from eigengate.recognition.settings import Settings, Threshold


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


@dataclass(frozen=True)
class Calibration:
    """`genuine` holds rising quantiles of the scores of people against themselves, or nothing."""

    strangers: Strangers
    genuine: list[float]

    def threshold(self, settings: Settings, people: int) -> float:
        rate = settings.false_accept_rate
        if settings.threshold is Threshold.EQUAL_ERROR and self.genuine:
            rates = np.geomspace(1e-6, 0.5, 200).tolist()
            passing = (x for x in rates if x >= self.miss_rate(self.strangers.threshold(x, people)))
            # Misses that are too rare to have been seen are not known to be any rarer.
            rate = max(next(passing, 0.5), 1 / (len(self.genuine) + 1))
        return self.strangers.threshold(rate, people)

    def miss_rate(self, threshold: float) -> float:
        return bisect.bisect_left(self.genuine, threshold) / len(self.genuine)


def quantiles(scores: Floats) -> list[float]:
    """Up to 200 values that stand for `scores`; none if they are too few to mean anything."""
    if len(scores) < 5:
        return []
    return [float(x) for x in np.quantile(scores, np.linspace(0, 1, min(len(scores), 200)))]
