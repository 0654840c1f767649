"""From a false accept rate to a threshold."""

import bisect
import math
from dataclasses import dataclass

import numpy as np

from eigengate.recognition.linear import standard_quantile
from eigengate.recognition.sample import Floats
from eigengate.recognition.settings import GallerySettings, Threshold

# Some strangers do look alike, so their scores have a heavier tail than the normal's: Student's t.
_FREEDOM = 30
# A built-in distribution counts for as much as a gallery of this many people.
_PRIOR_PEOPLE = 12


def searched(people: int) -> int:
    """How many comparisons a search is calibrated for.

    A rate holds on average over galleries. In a tiny one, a single look-alike would take all of it
    and more, so its threshold is that of a slightly larger one.
    """
    return max(people, 12)


@dataclass(frozen=True)
class ImpostorScores:
    """How a stranger scores against one person."""

    centre: float
    spread: float
    freedom: float = _FREEDOM

    def threshold(self, false_accept_rate: float, people: int) -> float:
        """The score that the best of `people` comparisons passes at that rate."""
        each = -math.expm1(math.log1p(-false_accept_rate) / max(people, 1))
        return self.centre + self.spread * standard_quantile(each, self.freedom)


# What holds before a gallery has taught anything, on the side of the sets where scores are highest:
# for the correlation of pixels, and for the scale of `evidence`.
CORRELATION = ImpostorScores(0.8, 0.23, 1000)
TEXTURE = ImpostorScores(0.15, 1.15)
NEURAL = ImpostorScores(0.4, 1.15)


@dataclass(frozen=True)
class Calibration:
    """`genuine` and `impostor` are rising quantiles of held-out scores, or empty."""

    strangers: ImpostorScores
    genuine: list[float]
    impostor: list[float]

    def threshold(self, settings: GallerySettings, people: int) -> float:
        """For a search of so many people."""
        return self.strangers.threshold(self.false_accept_rate(settings, people), searched(people))

    def pair_threshold(self, settings: GallerySettings) -> float:
        """For one comparison."""
        return self.strangers.threshold(self.false_accept_rate(settings, 1), self.verified)

    @property
    def verified(self) -> int:
        """How many comparisons one is calibrated as. A gallery with no strangers to measure has
        seen no look-alike either, so it gives a claim no more trust than a search."""
        return 1 if self.impostor else searched(1)

    def false_accept_rate(self, settings: GallerySettings, people: int) -> float:
        if settings.threshold is Threshold.FALSE_ACCEPT_RATE or not self.genuine:
            return settings.false_accept_rate
        # Misses too rare to have been seen are not known to be any rarer than that.
        for rate in np.geomspace(1 / (len(self.genuine) + 1), 0.5, 100).tolist():
            if rate >= (self.miss_rate(self.strangers.threshold(rate, people)) or 0):
                break
        return float(rate)

    def miss_rate(self, threshold: float) -> float | None:
        if not self.genuine:
            return None
        return bisect.bisect_left(self.genuine, threshold) / len(self.genuine)


def calibrate(
    impostor: Floats, genuine: Floats, people: int, prior: ImpostorScores | None
) -> Calibration:
    """Fits the upper tail of held-out strangers' scores, and shrinks it toward `prior`."""
    centre = float(np.median(impostor))
    spread = math.sqrt(2 * float(np.mean(np.maximum(impostor - centre, 0) ** 2)))
    # The farthest point of the tail that many pairs of people stand behind.
    pairs = people * (people - 1) / 2
    rate = min(max(10 / pairs, 10 / len(impostor)), 0.1)
    freedom = _FREEDOM if prior else min(pairs, 300)
    reach = (float(np.quantile(impostor, 1 - rate)) - centre) / standard_quantile(rate, freedom)
    spread = max(spread, reach, 0.05)
    if prior:
        trust = people / (people + _PRIOR_PEOPLE)
        centre = max(centre, prior.centre + trust * (centre - prior.centre))
        spread = max(spread, prior.spread + trust * (spread - prior.spread))
    return Calibration(
        ImpostorScores(centre, spread, freedom), _quantiles(genuine), _quantiles(impostor)
    )


def _quantiles(scores: Floats) -> list[float]:
    """Up to 200 values that stand for `scores`; none if they are too few to mean anything."""
    if len(scores) < 5:
        return []
    return [float(x) for x in np.quantile(scores, np.linspace(0, 1, min(len(scores), 200)))]
