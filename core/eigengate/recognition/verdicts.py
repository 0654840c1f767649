"""Every threshold, and the one rule by which scores become a match.

Identify, Verify, doors, adoption, the enrolment guard and calibration all decide by `is_match`.
"""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any

import numpy as np

from eigengate.recognition.calibration.impostors import Calibration
from eigengate.recognition.sample import Floats, Sample
from eigengate.recognition.scoring.recognizer import Probes
from eigengate.recognition.search.matcher import Candidate, Matcher
from eigengate.recognition.settings import GallerySettings, Threshold

# A rate holds on average over galleries. In a tiny one, a single look-alike would exceed it.
_FEWEST_SEARCHED = 12
# When two people both pass the threshold, one must lead by so many spreads of impostor scores.
_LEAD = 1.5
# Adoption keeps to this share of the gallery's false accept rate.
_SURE = 0.01
# A search at this false accept rate may explain a denial, but never admits anyone.
_LIKELY = 0.03
# Of a door's frames, those below this share of the best one's quality are left out.
_USABLE = 0.5
_MOST_LOOKALIKES = 10
# Two faces that are suspected to be one person's are, if they match at this false accept rate.
_ALIKE = 0.01
# The mean chance of life, over a probe's frames, from which it passes.
_LIVE = 0.7


class Verdict(StrEnum):
    MATCH = "match"
    UNKNOWN = "unknown"
    NO_FACE = "no_face"
    POOR_QUALITY = "poor_quality"
    NOT_LIVE = "not_live"
    SEVERAL_FACES = "several_faces"


class Liveness(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    NOT_CHECKED = "not_checked"


@dataclass(frozen=True)
class Answer:
    verdict: Verdict
    candidates: list[Candidate]

    @property
    def key(self) -> int | None:
        """Of the person who is matched."""
        return self.candidates[0].key if self.verdict is Verdict.MATCH else None

    @property
    def score(self) -> float | None:
        return self.candidates[0].score if self.candidates else None


@dataclass(frozen=True)
class Finding:
    """Whom a door's frames show. `is_another` says that it seems to be someone other than the
    card's holder, and `other` is that person if a search would name them."""

    person: Candidate | None
    score: float | None
    is_another: bool = False
    other: Candidate | None = None


def is_match(score: Any, rival: Any, threshold: float, lead: float = 0) -> Any:
    """Whether a score reaches the threshold, and has the `lead` over a rival that does too."""
    return (score >= threshold) & ((rival < threshold) | (score - rival >= lead))


def usable(qualities: Sequence[float]) -> list[int]:
    """Which of one person's frames are good enough beside the best."""
    return [at for at, quality in enumerate(qualities) if quality >= _USABLE * max(qualities)]


def liveness(chances: Sequence[float]) -> Liveness:
    if not chances:
        return Liveness.NOT_CHECKED
    return Liveness.PASSED if np.mean(chances) >= _LIVE else Liveness.FAILED


def search_threshold(
    calibration: Calibration, settings: GallerySettings, people: int, rate: float | None = None
) -> float:
    """For a search of so many people, at the gallery's rate unless another is given."""
    comparisons = max(people, _FEWEST_SEARCHED)
    return calibration.passed_at(rate or _rate(calibration, settings, comparisons), comparisons)


def searches_matched(scores: Floats, calibration: Calibration, settings: GallerySettings) -> Floats:
    """(m, p) to (m,): whether `identify` would name someone in each of these searches."""
    second, best = np.sort(scores, axis=1)[:, -2:].T
    threshold = search_threshold(calibration, settings, scores.shape[1])
    return np.asarray(is_match(best, second, threshold, _lead(calibration)))


def _lead(calibration: Calibration) -> float:
    return _LEAD * calibration.distributions[0].spread


@functools.lru_cache(256)
def _rate(calibration: Calibration, settings: GallerySettings, comparisons: int) -> float:
    if settings.threshold is Threshold.FALSE_ACCEPT_RATE or not calibration.genuine:
        return settings.false_accept_rate
    # Misses too rare to have been seen are not known to be any rarer than that.
    for rate in np.geomspace(1 / (len(calibration.genuine) + 1), 0.5, 100).tolist():
        if rate >= (calibration.miss_rate(calibration.passed_at(rate, comparisons)) or 0):
            break
    return float(rate)


class Judge:
    """Gives one gallery's verdicts, at its own false accept rate unless another is given."""

    def __init__(self, matcher: Matcher, rate: float | None = None) -> None:
        self._matcher, self._calibration = matcher, matcher.model.calibration
        self._settings, self._rate = matcher.model.summary.settings, rate

    @functools.cached_property
    def threshold(self) -> float:
        """For a search of everyone."""
        return self._searching(self._rate)

    @property
    def rate(self) -> float:
        """The false accept rate that `threshold` stands for."""
        searched = max(self._matcher.people, _FEWEST_SEARCHED)
        return self._rate or _rate(self._calibration, self._settings, searched)

    @functools.cached_property
    def pair_threshold(self) -> float:
        """For one comparison."""
        rate = self._rate or _rate(self._calibration, self._settings, 1)
        return self._calibration.passed_at(rate, 1)

    def identify(self, features: Floats, top: int) -> Answer:
        probe = self._matcher.probe(features)
        found = self._matcher.best(probe, max(top, 2))
        best, second = [*(one.score for one in found), -math.inf, -math.inf][:2]
        matched = is_match(best, second, self.threshold, _lead(self._calibration))
        return self._answer(probe, matched, found[:top])

    def verify(self, features: Floats, key: int) -> Answer:
        probe = self._matcher.probe(features)
        if not (own := self._matcher.compare(probe, key)):
            return self._answer(probe, False, [])
        return self._answer(probe, is_match(own.score, -math.inf, self.pair_threshold), [own])

    def lookalikes(self, features: Floats, key: int | None) -> list[Candidate]:
        """The others who reach a search's threshold for one person's features."""
        found = self._matcher.best(self._matcher.probe(features), _MOST_LOOKALIKES)
        others = (one for one in found if one.key != key)
        return [one for one in others if is_match(one.score, -math.inf, self.threshold)]

    def someone_else(self, features: Floats, key: int | None) -> Candidate | None:
        """The other person whom a search would name, or could not tell from a twin.

        A gallery counts its second ids as impostors, so each raises its threshold and would let
        the next one in. Here its own impostors count only at the laxer rate of `_ALIKE`.
        """
        built_in = replace(self._calibration, distributions=self._calibration.distributions[-1:])
        usual = search_threshold(built_in, self._settings, self._matcher.people, self._rate)
        threshold = min(self.threshold, max(usual, self._searching(_ALIKE)))
        return self._rival(self._matcher.probe(features), key, threshold)

    def matches(self, features: Floats, person: Sample) -> bool:
        """As `verify`, against faces that need not be in the gallery."""
        return self.compare(features, person)[0]

    def compare(self, features: Floats, person: Sample) -> tuple[bool, float]:
        """As `matches`, with the score."""
        score = self._matcher.against(self._matcher.probe(features), person)
        return bool(is_match(score, -math.inf, self.pair_threshold)), score

    def outsiders(self, enrolled: Floats, new: Floats) -> list[int]:
        """The rows of `new` that do not show the person of the `enrolled` faces, or with none of
        those, whoever most of them show. A gallery's own rate neither loosens nor tightens this."""
        threshold = self._calibration.passed_at(GallerySettings.false_accept_rate, 1)
        return self._matcher.model.recognizer.outsiders(enrolled, new, threshold)

    def vouches(self, features: Floats, person: Sample) -> bool:
        """Whether a probe matches these faces of one person surely enough to join them."""
        threshold = self._searching(_SURE * self._settings.false_accept_rate)
        score = self._matcher.against(self._matcher.probe(features), person)
        return bool(is_match(score, -math.inf, threshold))

    def at_door(self, frames: Floats, holder: int | None) -> Finding:
        """Whether frames (n, d) show the card's holder, or with no holder, whom they show.

        Their mean is one probe, so more frames are no more chances for an impostor.
        """
        mean = self._matcher.model.recognizer.fused(frames)
        answer = self.identify(mean, 1) if holder is None else self.verify(mean, holder)
        best = answer.candidates[0] if answer.candidates else None
        score = answer.score
        # A colleague who looks somewhat like the holder looks more like themselves.
        if (
            best
            and answer.verdict is Verdict.MATCH
            and (
                holder is None
                or not self._rival(self._matcher.probe(mean), holder, self.pair_threshold)
            )
            and self._all_show(frames, best.key)
        ):
            return Finding(best, score)
        likely = self._searching(_LIKELY)
        probes = map(self._matcher.probe, (mean, *frames) if len(frames) > 1 else frames)
        another = holder is not None and any(self._rival(x, holder, likely) for x in probes)
        named = self.at_door(frames, None).person if another else None
        return Finding(None, score, another, named if named and named.key != holder else None)

    def alike(self, features: Floats, other: Floats) -> bool:
        """Whether two frames, which a face's motion already links, show one person."""
        return Judge(self._matcher, _ALIKE).matches(features, Sample.of_one(other[None]))

    def of_passage(self, frames: Floats) -> Finding:
        """Whom a track's frames (n, d) show, in one search. Any unlike the first is left out."""
        own = [0, *(at for at in range(1, len(frames)) if self.alike(frames[at], frames[0]))]
        return self.at_door(frames[own], None)

    def showing(self, frames: Floats, key: int, least: float | None = None) -> list[int]:
        """The frames that match the person, or reach `least`, and those that match these frames."""
        own = (self._matcher.compare(self._matcher.probe(frame), key) for frame in frames)
        least = self.pair_threshold if least is None else least
        alike = np.array([bool(one and one.score >= least) for one in own])
        if not alike.any():
            return []
        theirs = Sample.of_one(frames[alike])
        return [at for at, frame in enumerate(frames) if alike[at] or self.matches(frame, theirs)]

    def _all_show(self, frames: Floats, key: int) -> bool:
        """Whether each frame resembles the person, or else matches the frames that do."""
        least = self._calibration.passed_alone_at(self._rate or self._settings.false_accept_rate)
        return len(frames) == 1 or len(self.showing(frames, key, least)) == len(frames)

    def _rival(self, probe: Probes, key: int | None, threshold: float) -> Candidate | None:
        """Someone else who reaches the threshold and scores no less than that person."""
        found = self._matcher.best(probe, 2)
        own = next((one.score for one in found if one.key == key), -math.inf)
        other = next((one for one in found if one.key != key), None)
        return other if other and is_match(other.score, own, threshold) else None

    def _searching(self, rate: float | None) -> float:
        return search_threshold(self._calibration, self._settings, self._matcher.people, rate)

    def _answer(self, probe: Probes, matched: bool, found: list[Candidate]) -> Answer:
        if matched:
            return Answer(Verdict.MATCH, found)
        is_face = self._matcher.model.recognizer.is_face(probe)
        return Answer(Verdict.UNKNOWN if is_face else Verdict.NO_FACE, found)
