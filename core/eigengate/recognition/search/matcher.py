"""Matching against a model and the changes since it was fitted."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from eigengate.recognition.model import FittedModel
from eigengate.recognition.sample import Floats, Indices, Sample
from eigengate.recognition.scoring.recognizer import Probes
from eigengate.recognition.search.index import Index, Keys

# A basis fitted to more people than this serves newcomers as well as it does them.
MOST_WITH_WHOLE = 1000


@dataclass(frozen=True)
class Candidate:
    key: int
    score: float


@dataclass(frozen=True)
class _Part:
    """An index, less the people at the places that are `masked`."""

    index: Index
    masked: Indices

    def without(self, keys: Keys) -> Self:
        return replace(self, masked=np.union1d(self.masked, self.index.places(keys)))

    def counts(self, places: Indices) -> NDArray[np.bool_]:
        return ~np.isin(places, self.masked, assume_unique=True)


@dataclass(frozen=True)
class Matcher:
    """The people of a model, and the `late` ones who changed since.

    `updated` gives a successor without copying; call it on the newest matcher only.
    """

    model: FittedModel
    fitted: _Part
    late: _Part

    @classmethod
    def of(cls, model: FittedModel) -> Self:
        held, nobody = model.index, np.zeros(0, np.intp)
        whole = len(held.starts) <= MOST_WITH_WHOLE
        late = Index.over(held.records[:0], None if whole else held.sketch, whole=whole)
        return cls(model, _Part(held, nobody), _Part(late, nobody))

    def updated(self, changed: Iterable[int], present: Sample) -> Self:
        """Masks the people whose keys are `changed`, and adds those still `present` anew."""
        keys = np.fromiter(changed, np.int64)
        late = self.late.without(keys)
        if present.people:
            templates = self.model.recognizer.templates(present, whole=late.index.whole)
            late = replace(late, index=late.index.extended(present.keys, templates))
        return replace(self, fitted=self.fitted.without(keys), late=late)

    def under(self, model: FittedModel) -> Self:
        """The same people, under a later model that codes them alike."""
        return replace(self, model=replace(model, index=self.fitted.index))

    def wipe(self) -> None:
        """Overwrites whoever is masked, once no earlier matcher is in use."""
        for part in (self.fitted, self.late):
            if len(part.masked):
                part.index.wipe(part.masked)

    @property
    def people(self) -> int:
        return sum(len(part.index.starts) - len(part.masked) for part in (self.fitted, self.late))

    @property
    def bytes(self) -> int:
        """About how much memory it holds, with spare room and the copy that FAISS searches."""
        return (
            self.model.bytes
            + self.fitted.index.records.nbytes // 2
            + 2 * self.late.index.records.nbytes
        )

    def probe(self, features: Floats) -> Probes:
        return self.model.recognizer.probes(features[None])

    def best(self, probe: Probes, count: int) -> list[Candidate]:
        """The people with the highest scores, best first."""
        found: list[tuple[float, int]] = []
        for part in (self.fitted, self.late):
            if len(part.index.records):
                places, templates = part.index.nearest(probe.coding, count)
                scores = self.model.recognizer.scores(probe, templates)[0]
                if len(part.masked):
                    counted = part.counts(places)
                    places, scores = places[counted], scores[counted]
                top = np.argpartition(scores, -count)[-count:] if count < len(scores) else ...
                found += zip(
                    scores[top].tolist(), part.index.keys[places[top]].tolist(), strict=True
                )
        return [Candidate(key, score) for score, key in sorted(found, reverse=True)[:count]]

    def compare(self, probe: Probes, key: int) -> Candidate | None:
        """One person's score, unless they have no faces."""
        for part in (self.fitted, self.late):
            places = part.index.places(np.array([key]))
            if len(places := places[part.counts(places)]):
                scores = self.model.recognizer.scores(probe, part.index.of(places))
                return Candidate(key, float(scores[0, 0]))
        return None

    def against(self, probe: Probes, person: Sample) -> float:
        """The score against some faces of one person, whether or not the gallery holds them."""
        recognizer = self.model.recognizer
        return float(recognizer.scores(probe, recognizer.templates(person, whole=True))[0, 0])
