"""Matching against a model and the changes since it was fitted."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from eigengate.recognition.calibration.impostors import searched
from eigengate.recognition.model import FittedModel
from eigengate.recognition.sample import Floats, Indices, Sample
from eigengate.recognition.scoring.recognizer import Probes, Templates
from eigengate.recognition.search.index import Index

# How far a match must lead, in spreads of strangers' scores.
_MARGIN = 0.5
_RIVAL_MARGIN = 1.5
_CROWDING = 0.3
# A basis fitted to more people than this serves newcomers as well as it does them.
_MOST_WITH_WHOLE = 1000
_BYTES_A_NAME = 250


class Verdict(StrEnum):
    MATCH = "match"
    UNKNOWN = "unknown"
    NO_FACE = "no_face"
    POOR_QUALITY = "poor_quality"


@dataclass(frozen=True)
class Candidate:
    person_id: str
    score: float
    key: int


@dataclass(frozen=True)
class Answer:
    verdict: Verdict
    candidates: list[Candidate]

    @property
    def person_id(self) -> str | None:
        return self.candidates[0].person_id if self.verdict is Verdict.MATCH else None


def _extended(array: NDArray[Any], more: NDArray[Any]) -> NDArray[Any]:
    """`array` then `more`. It fills spare room behind `array`, which holders of `array` do not
    see, so on average nothing is copied."""
    size, buffer = len(array) + len(more), array.base
    if not len(array) or not isinstance(buffer, np.ndarray) or len(buffer) < size:
        buffer = np.empty((2 * size, *more.shape[1:]), more.dtype)
        buffer[: len(array)] = array.reshape(len(array), *more.shape[1:])
    buffer[len(array) : size] = more
    return buffer[:size]


@dataclass(frozen=True)
class Matcher:
    """A model, the people who changed since, and a mask over entries that no longer count.

    An entry is a person's place among the model's people followed by the late ones. `updated`
    gives a successor without copying; call it on the newest matcher only. The lists and dicts
    are shared along that line: the lists only grow, and only `updated` reads `entries`.
    """

    model: FittedModel
    late: Templates
    masked: NDArray[np.intp]
    names: list[str]
    keys: list[int]
    entries: dict[int, int]
    by_name: dict[str, int]

    @classmethod
    def of(cls, model: FittedModel) -> Self:
        nobody = np.zeros(0, np.intp)
        late = Templates(
            np.zeros(0, np.float32), nobody, whole=len(model.names) <= _MOST_WITH_WHOLE
        )
        places = range(len(model.names))
        entries = dict(zip(model.keys.tolist(), places, strict=True))
        by_name = dict(zip(model.names, places, strict=True))
        return cls(model, late, nobody, list(model.names), list(entries), entries, by_name)

    def updated(self, changed: Iterable[int], present: Sample) -> Self:
        """Masks the people whose keys are `changed`, and adds those still `present` anew."""
        late = self.late
        if present.people:
            new = self.model.recognizer.templates(present, whole=late.whole)
            starts = _extended(late.starts, new.starts + len(late.rows))
            late = Templates(_extended(late.rows, new.rows), starts, late.whole)
        gone = [self.entries.pop(key) for key in changed if key in self.entries]
        for key, name in zip(present.keys.tolist(), present.names, strict=True):
            self.entries[key] = self.by_name[name] = len(self.names)
            self.names.append(name)
            self.keys.append(key)
        return replace(self, late=late, masked=_extended(self.masked, np.array(gone, np.intp)))

    @property
    def people(self) -> int:
        return len(self.model.names) + len(self.late.starts) - len(self.masked)

    @property
    def bytes(self) -> int:
        """About how much memory it holds."""
        return self.model.bytes + 2 * self.late.rows.nbytes + _BYTES_A_NAME * len(self.names)

    @cached_property
    def threshold(self) -> float:
        """For a search of everyone."""
        return self.model.calibration.threshold(self.model.summary.settings, self.people)

    @cached_property
    def pair_threshold(self) -> float:
        """For one comparison."""
        return self.model.calibration.pair_threshold(self.model.summary.settings)

    @cached_property
    def sure_threshold(self) -> float:
        """For a search with a hundredth of the usual false accepts."""
        rate = self.model.summary.settings.false_accept_rate / 100
        return self.model.calibration.strangers.threshold(rate, searched(self.people))

    @cached_property
    def _usual_runner_up(self) -> float:
        return self.model.calibration.strangers.threshold(0.9, searched(self.people))

    @cached_property
    def likely_threshold(self) -> float:
        """For a search with a few percent of false accepts: fit to explain, never to admit."""
        return self.model.calibration.strangers.threshold(0.03, self.people)

    def shared_threshold(self, tries: int, *, alone: bool) -> float:
        """For the best of several searches, or comparisons with one person `alone`, to keep to
        the false accept rate together, whatever the gallery's `threshold` setting."""
        rate = self.model.summary.settings.false_accept_rate / tries
        calibration = self.model.calibration
        comparisons = calibration.verified if alone else searched(self.people)
        return calibration.strangers.threshold(rate, comparisons)

    def identify(self, features: Floats, top: int) -> Answer:
        probes = self.model.recognizer.probes(features[None])
        entries, scores = self._scored(probes, top)
        count = min(max(top, 2), len(scores))
        best = np.argpartition(scores, -count)[-count:] if count else entries
        ranked = sorted(
            zip(scores[best].tolist(), entries[best].tolist(), strict=True), reverse=True
        )
        # A face that resembles several people more than usual is of a kind told apart less well.
        crowding = _CROWDING * max(ranked[1][0] - self._usual_runner_up, 0) if count > 1 else 0
        found = [Candidate(self.names[i], score - crowding, self.keys[i]) for score, i in ranked]
        if len(found) > 1 and self._too_close(found[0].score, found[1].score):
            return Answer(Verdict.UNKNOWN, found[:top])
        return self._answer(probes, found[:top], self.threshold)

    def verify(self, features: Floats, person_id: str) -> Answer:
        probes = self.model.recognizer.probes(features[None])
        fitted, found = len(self.model.names), []
        entry = self.by_name.get(person_id, -1)
        # They may have been enrolled again since this matcher was made.
        while entry >= 0 and (
            entry >= fitted + len(self.late.starts) or self.names[entry] != person_id
        ):
            entry -= 1
        if entry >= 0 and entry not in self.masked:
            group, place = (
                (self.model.templates, entry) if entry < fitted else (self.late, entry - fitted)
            )
            score = self.model.recognizer.scores(probes, group.of(np.array([place])))[0, 0]
            found = [Candidate(person_id, float(score), self.keys[entry])]
        return self._answer(probes, found, self.pair_threshold)

    def vouches(self, features: Floats, person: Sample) -> bool:
        """Whether these faces of one person match at `sure_threshold`."""
        recognizer = self.model.recognizer
        templates = recognizer.templates(person, whole=True)
        score = recognizer.scores(recognizer.probes(features[None]), templates)[0, 0]
        return bool(score >= self.sure_threshold)

    def _too_close(self, best: float, second: float) -> bool:
        """Whether a match could as well be the runner-up, the more so if they match too."""
        margin = _RIVAL_MARGIN if second >= self.threshold else _MARGIN
        spread = self.model.calibration.strangers.spread
        return best >= self.threshold and best - second < margin * spread

    def _scored(self, probes: Probes, top: int) -> tuple[Indices, Floats]:
        """The entries that may be among the `top`, and their scores."""
        recognizer, templates = self.model.recognizer, self.model.templates
        if isinstance(templates, Index):
            entries = templates.shortlist(probes.coding, top)
            templates = templates.of(entries)
        else:
            entries = np.arange(len(templates.starts))
        scores = recognizer.scores(probes, templates)[0] if len(entries) else np.zeros(0)
        if late := len(self.late.starts):
            entries = np.concatenate([entries, len(self.model.names) + np.arange(late)])
            scores = np.concatenate([scores, recognizer.scores(probes, self.late)[0]])
        if len(self.masked):
            counted = ~np.isin(entries, self.masked, kind="table")
            return entries[counted], scores[counted]
        return entries, scores

    def _answer(self, probes: Probes, found: list[Candidate], threshold: float) -> Answer:
        if found and found[0].score >= threshold:
            return Answer(Verdict.MATCH, found)
        is_face = self.model.recognizer.is_face(probes)
        return Answer(Verdict.UNKNOWN if is_face else Verdict.NO_FACE, found)
