"""Open-set identification figures from the outcomes of searches.

FNIR and FPIR are those of NIST's one-to-many evaluations. Pictures of one person succeed and
fail together, so every interval resamples people, not pictures.
"""

from collections import Counter
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

RATES = (0.1, 0.03, 0.01, 0.003, 0.001)
_RESAMPLES = 1000
_TAIL = 0.025
_PAIRS = 10

_Flags = NDArray[np.bool_]
_Floats = NDArray[np.float64]
_Counts = NDArray[np.int64]


@dataclass(frozen=True)
class Outcomes:
    """One entry a probe. With no candidate, `top` is "" and `score` is minus infinity.

    `known` says that the person was meant to be enrolled, and `matched` that the verdict was a
    match with `top`.
    """

    person: NDArray[np.str_]
    known: _Flags
    top: NDArray[np.str_]
    score: _Floats
    matched: _Flags

    @property
    def right(self) -> _Flags:
        return np.asarray(self.known & (self.top == self.person))


@dataclass(frozen=True)
class Share:
    """`count` of `total` probes, with a 95% interval."""

    count: int
    total: int
    rate: float
    low: float
    high: float


@dataclass(frozen=True)
class MissRate:
    """Misses when a score must exceed `threshold`.

    Without `enough_strangers` the rate allows less than one of them, and the threshold is the
    best stranger's score.
    """

    false_accept_rate: float
    threshold: float
    missed: Share
    strangers_needed: int
    enough_strangers: bool


@dataclass(frozen=True)
class Confusion:
    """How often someone else came first for `person`, and how often that was a match."""

    person: str
    taken_for: str
    stranger: bool
    probes: int
    matches: int


@dataclass(frozen=True)
class Figures:
    """The three shares after `miss_rates` are verdicts, at the gallery's own threshold."""

    rank_1: Share
    miss_rates: list[MissRate]
    known_matched: Share
    misnamed: Share
    strangers_admitted: Share | None
    confusions: list[Confusion]


def figures(outcomes: Outcomes, rates: tuple[float, ...] = RATES) -> Figures:
    """Summarize the outcomes. With no strangers there are no miss rates."""
    known, right, matched = outcomes.known, outcomes.right, outcomes.matched
    if not known.any():
        raise ValueError("expected at least one probe of an enrolled person, got none")
    random = np.random.default_rng(0)
    members = _Resampled(outcomes.person[known], random)
    miss_rates, admitted = [], None
    if not known.all():
        strangers = _Resampled(outcomes.person[~known], random)
        miss_rates = [_miss_rate(outcomes, members, strangers, rate) for rate in rates]
        admitted = strangers.share(matched[~known])
    return Figures(
        rank_1=members.share(right[known]),
        miss_rates=miss_rates,
        known_matched=members.share((matched & right)[known]),
        misnamed=members.share((matched & ~right)[known]),
        strangers_admitted=admitted,
        confusions=_confusions(outcomes),
    )


def det_curve(outcomes: Outcomes) -> tuple[_Floats, _Floats]:
    """False accept rates 0, 1/n, ... (n-1)/n for n strangers' probes, and the miss rate at each."""
    thresholds = np.sort(outcomes.score[~outcomes.known])[::-1]
    own = np.sort(_own_scores(outcomes))
    missed = np.searchsorted(own, thresholds, side="right") / len(own)
    return np.linspace(0, 1, len(thresholds), endpoint=False), np.asarray(missed, np.float64)


class _Resampled:
    """A bootstrap over people. `weights` is (1 + resamples, probes); row 0 is the data itself."""

    def __init__(self, person: NDArray[np.str_], random: np.random.Generator) -> None:
        names, index = np.unique(person, return_inverse=True)
        self.people = n = len(names)
        draws = random.multinomial(n, np.full(n, 1 / n), _RESAMPLES)
        self.weights: _Counts = np.vstack([np.ones(n, np.int64), draws])[:, index]

    def share(self, flags: _Flags) -> Share:
        """`flags` has one entry a probe, or one such row for each row of `weights`."""
        counts, totals = (self.weights * flags).sum(axis=1), self.weights.sum(axis=1)
        rates = counts / totals
        low, high = np.quantile(rates[1:], [_TAIL, 1 - _TAIL])
        # Resampling cannot show what nobody in the sample did: this is the exact binomial bound.
        unseen = 1 - _TAIL ** (1 / self.people)
        low, high = min(low, rates[0], 1 - unseen), max(high, rates[0], unseen)
        return Share(int(counts[0]), int(totals[0]), float(rates[0]), float(low), float(high))


def _own_scores(outcomes: Outcomes) -> _Floats:
    """Known probes' scores; one that does not name its person passes no threshold."""
    return np.where(outcomes.right, outcomes.score, -np.inf)[outcomes.known]


def _miss_rate(
    outcomes: Outcomes, members: _Resampled, strangers: _Resampled, rate: float
) -> MissRate:
    scores = outcomes.score[~outcomes.known]
    order = np.argsort(-scores)
    admitted = strangers.weights[:, order].cumsum(axis=1)
    # Each resample gets its own threshold: the score of the first stranger too many.
    thresholds = scores[order][(admitted / admitted[:, -1:] > rate).argmax(axis=1)]
    missed = members.share(_own_scores(outcomes) <= thresholds[:, None])
    needed = int(np.ceil(1 / rate))
    return MissRate(rate, float(thresholds[0]), missed, needed, len(scores) >= needed)


def _confusions(outcomes: Outcomes) -> list[Confusion]:
    # Someone always comes first for a stranger, so that is a confusion only as a match.
    wrong = ~outcomes.right & (outcomes.top != "") & (outcomes.known | outcomes.matched)

    def pairs(chosen: _Flags) -> Counter[tuple[str, str, bool]]:
        columns = (outcomes.person, outcomes.top, ~outcomes.known)
        return Counter(zip(*(column[chosen].tolist() for column in columns), strict=True))

    probes, matches = pairs(wrong), pairs(wrong & outcomes.matched)
    worst = sorted(probes, key=lambda pair: (-matches[pair], -probes[pair], pair))
    return [Confusion(*pair, probes[pair], matches[pair]) for pair in worst[:_PAIRS]]
