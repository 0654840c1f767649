"""The distribution of impostor scores: built in, and measured in a gallery."""

import bisect
import math
from dataclasses import dataclass, replace

import numpy as np

from eigengate.recognition.linear import standard_quantile
from eigengate.recognition.sample import Floats
from eigengate.recognition.settings import GallerySettings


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


# What holds for each recognizer before a gallery has shown any impostor.
CORRELATION = ImpostorScores(0.8, 0.23, 1000, fewest=12)
# A population model scales its scores to this.
EMBEDDINGS = ImpostorScores(0, 1, 40, fewest=32, worth=15)
# Texture's spread depends on the camera, and a large gallery shows it better than any constant.
TEXTURE = ImpostorScores(0, 1.05, 30, fewest=12, most=12)
PLAIN_TEXTURE = ImpostorScores(-1, 1.15, 30, fewest=12)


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
    pairs = people * (people - 1) // 2
    freedom = prior.freedom if prior else min(pairs, 300)
    # The spread fits the highest quantile that at least ten pairs of people exceed.
    rate = min(10 / min(pairs, len(impostor)), 0.1)
    spread = float(np.quantile(impostor, 1 - rate) - centre) / standard_quantile(rate, freedom)
    if (
        rate > GallerySettings.false_accept_rate
    ):  # That is far from the tail, so the bulk counts too.
        spread = max(spread, math.sqrt(2 * float(np.mean(np.maximum(impostor - centre, 0) ** 2))))
    spread = max(spread, 0.05)
    if prior:
        trust = people / (people + prior.worth)
        centre += (1 - trust) * (prior.centre - centre)
        spread += (1 - trust) * (prior.spread - spread)
    distributions = [ImpostorScores(centre, spread, freedom), *([prior] if prior else [])]
    return Calibration(distributions, _quantiles(genuine), _quantiles(impostor))


def _quantiles(scores: Floats) -> list[float]:
    """Up to 200 values that stand for `scores`; none if they are too few to mean anything."""
    if len(scores) < 5:
        return []
    return [float(x) for x in np.quantile(scores, np.linspace(0, 1, min(len(scores), 200)))]
