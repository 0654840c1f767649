"""The distribution of impostor scores: built in, and measured in a gallery."""

import bisect
import math
from dataclasses import dataclass, replace

import numpy as np

from eigengate.recognition.linear import standard_quantile
from eigengate.recognition.sample import Floats
from eigengate.recognition.scoring.formula import EMBEDDING_FREEDOM
from eigengate.recognition.scoring.metric import Centroids


@dataclass(frozen=True)
class ImpostorScores:
    """An impostor's score against one person, as a Student's t with that many degrees of `freedom`.

    No threshold is set for fewer comparisons than `fewest`. That leaves room for impostors who
    share a person's sex or camera, whom a distribution over all people does not show. Beyond
    `most`, a gallery's own distribution takes over. In it, this one counts for `worth` people.
    """

    centre: float
    spread: float
    freedom: float
    fewest: int = 1
    most: int | None = None
    worth: int = 5

    def passed_at(self, rate: float, comparisons: int) -> float:
        """The score that the best of so many comparisons passes at that rate."""
        counted = max(min(comparisons, self.most or comparisons), self.fewest)
        each = -math.expm1(math.log1p(-rate) / counted)
        return self.centre + self.spread * standard_quantile(each, self.freedom)


CORRELATION = ImpostorScores(0.8, 0.23, 1000, fewest=12)
# An embedder is measured on single pictures, and a mean of several resembles impostors a bit more.
_NEURAL = ImpostorScores(0, 1.05, EMBEDDING_FREEDOM, fewest=16, worth=15)
# Texture's spread depends on the camera, and a large gallery shows it better than any constant.
_TEXTURE = ImpostorScores(0, 1.05, 30, fewest=12, most=12)
_PLAIN_TEXTURE = ImpostorScores(-1, 1.15, 30, fewest=12)


def built_in(centroids: Centroids) -> ImpostorScores:
    """What holds for texture or an embedding before a gallery has shown any impostor."""
    if centroids.embedding:
        return _NEURAL
    return _TEXTURE if centroids.is_centred else _PLAIN_TEXTURE


@dataclass(frozen=True, eq=False)
class Calibration:
    """A threshold must hold under each of `distributions`, so a measured one can only raise it.

    `genuine` and `impostor` are rising quantiles of held-out scores, or empty.
    """

    distributions: list[ImpostorScores]
    genuine: list[float]
    impostor: list[float]

    def passed_at(self, rate: float, comparisons: int) -> float:
        return max(one.passed_at(rate, comparisons) for one in self.distributions)

    def passed_alone_at(self, rate: float) -> float:
        """For one comparison with a typical impostor, with no room left for similar ones."""
        return max(replace(one, fewest=1).passed_at(rate, 1) for one in self.distributions)

    def miss_rate(self, threshold: float) -> float | None:
        if not self.genuine:
            return None
        return bisect.bisect_left(self.genuine, threshold) / len(self.genuine)


def calibrate(
    impostor: Floats, genuine: Floats, people: int, prior: ImpostorScores | None
) -> Calibration:
    """Fits the upper tail of held-out impostor scores."""
    centre = float(np.median(impostor))
    spread = math.sqrt(2 * float(np.mean(np.maximum(impostor - centre, 0) ** 2)))
    pairs = people * (people - 1) // 2
    freedom = prior.freedom if prior else min(pairs, 300)
    spread = max(spread, tail_spread(impostor, pairs, freedom), 0.05)
    if prior:
        trust = people / (people + prior.worth)
        centre += (1 - trust) * (prior.centre - centre)
        spread += (1 - trust) * (prior.spread - spread)
    distributions = [ImpostorScores(centre, spread, freedom), *([prior] if prior else [])]
    return Calibration(distributions, _quantiles(genuine), _quantiles(impostor))


def tail_spread(scores: Floats, pairs: int, freedom: float, rarest: float = 0) -> float:
    """The spread that fits the highest quantile which at least ten pairs of people exceed."""
    rate = min(max(10 / pairs, 10 / len(scores), rarest), 0.1)
    reach = float(np.quantile(scores, 1 - rate) - np.median(scores))
    return reach / standard_quantile(rate, freedom)


def _quantiles(scores: Floats) -> list[float]:
    """Up to 200 values that stand for `scores`; none if they are too few to mean anything."""
    if len(scores) < 5:
        return []
    return [float(x) for x in np.quantile(scores, np.linspace(0, 1, min(len(scores), 200)))]
