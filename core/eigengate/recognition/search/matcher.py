"""Matching against a model and the changes since it was fitted."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from eigengate.recognition.model import FittedModel, Increment
from eigengate.recognition.sample import Floats, Indices, Sample
from eigengate.recognition.scoring.recognizer import Probes, Templates
from eigengate.recognition.search.index import Index
from eigengate.recognition.summary import Summary

# A basis fitted to more people than this serves newcomers as well as it does them.
MOST_WITH_WHOLE = 1000
_BYTES_A_NAME = 250


@dataclass(frozen=True)
class Candidate:
    person_id: str
    score: float
    key: int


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
        late = Templates(np.zeros(0, np.float32), nobody, whole=len(model.names) <= MOST_WITH_WHOLE)
        places = range(len(model.names))
        entries = dict(zip(model.keys.tolist(), places, strict=True))
        by_name = dict(zip(model.names, places, strict=True))
        return cls(model, late, nobody, list(model.names), list(entries), entries, by_name)

    def updated(
        self, changed: Iterable[int], present: Sample, published: Iterable[Increment] = ()
    ) -> Self:
        """Takes in the `published` increments, and then the changes that came after them: masks
        the people whose keys are `changed`, and adds those still `present` anew."""
        # Coding comes first, so that a failure leaves the shared lists as they were.
        new = self.late.of(np.zeros(0, np.intp))
        if present.people:
            new = self.model.recognizer.templates(present, whole=self.late.whole)
        matcher = self
        for increment in published:
            matcher = matcher._with(increment.keys.tolist(), increment)
        return matcher._with(changed, Increment(present.keys, present.names, new))

    def described_by(self, summary: Summary) -> Self:
        """The same matcher, once an increment has published its late people."""
        return replace(self, model=replace(self.model, summary=summary))

    def _with(self, changed: Iterable[int], more: Increment) -> Self:
        late, new = self.late, more.templates
        if more.names:
            starts = _extended(late.starts, new.starts + len(late.rows))
            late = Templates(_extended(late.rows, new.rows), starts, late.whole)
        gone = [self.entries.pop(key) for key in changed if key in self.entries]
        for key, name in zip(more.keys.tolist(), more.names, strict=True):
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

    def probe(self, features: Floats) -> Probes:
        return self.model.recognizer.probes(features[None])

    def best(self, probe: Probes, count: int) -> list[Candidate]:
        """The people with the highest scores, best first."""
        entries, scores = self._scored(probe, count)
        count = min(count, len(scores))
        best = np.argpartition(scores, -count)[-count:] if count else entries
        ranked = sorted(
            zip(scores[best].tolist(), entries[best].tolist(), strict=True), reverse=True
        )
        return [Candidate(self.names[entry], score, self.keys[entry]) for score, entry in ranked]

    def compare(self, probe: Probes, person_id: str) -> Candidate | None:
        """One person's score, unless they have no faces."""
        fitted, entry = len(self.model.names), self.by_name.get(person_id, -1)
        # They may have been enrolled again since this matcher was made.
        while entry >= 0 and (
            entry >= fitted + len(self.late.starts) or self.names[entry] != person_id
        ):
            entry -= 1
        if entry < 0 or entry in self.masked:
            return None
        group, at = (self.model.templates, entry) if entry < fitted else (self.late, entry - fitted)
        score = self.model.recognizer.scores(probe, group.of(np.array([at])))[0, 0]
        return Candidate(person_id, float(score), self.keys[entry])

    def against(self, probe: Probes, person: Sample) -> float:
        """The score against some faces of one person, whether or not the gallery holds them."""
        recognizer = self.model.recognizer
        return float(recognizer.scores(probe, recognizer.templates(person, whole=True))[0, 0])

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
