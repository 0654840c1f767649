"""The features of a set of people."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

# float32 throughout; NumPy's annotations lose that in most arithmetic.
Floats = NDArray[Any]
Indices = NDArray[np.intp]


def runs(
    starts: Indices, total: int, chosen: Indices, most: int | None = None
) -> tuple[Indices, Indices]:
    """Of `total` rows cut at `starts`, those of the `chosen` runs, and where each then starts."""
    following = np.minimum(chosen + 1, len(starts) - 1)
    counts = np.where(following > chosen, starts[following], total) - starts[chosen]
    counts = counts if most is None else np.minimum(counts, most)
    new_starts = np.cumsum(counts) - counts
    return np.repeat(starts[chosen] - new_starts, counts) + np.arange(counts.sum()), new_starts


@dataclass(frozen=True)
class Enrolled(ABC):
    """p people with n faces, each person's in consecutive rows. Their features may be too many to
    hold, so they are asked for in parts.

    keys: (p,) numbers that never pass to another person.
    starts: (p,) the row of each person's first face.
    """

    keys: NDArray[np.int64]
    starts: Indices

    @property
    @abstractmethod
    def faces(self) -> int: ...

    @abstractmethod
    def of(self, people: Indices, each: int | None = None) -> "Sample":
        """The sample of some people, with at most `each` faces of each."""

    @property
    def people(self) -> int:
        return len(self.keys)

    @cached_property
    def counts(self) -> Indices:
        """(p,) how many faces each person has."""
        return np.diff(self.starts, append=self.faces)

    def in_parts(self, faces: int = 500) -> Iterator["Sample"]:
        """Runs of whole people with about so many faces; at least one, even if it is empty."""
        size = self.faces / max(round(self.faces / faces), 1)
        cuts = np.flatnonzero(np.diff(self.starts // max(size, 1))) + 1
        return map(self.of, np.split(np.arange(self.people), cuts))

    def at_most(self, faces: int) -> "Sample":
        """A repeatable random part of about that many faces, spread over many people."""
        if self.faces <= faces:
            return self.of(np.arange(self.people))
        each = max(5, faces // self.people)
        order = np.random.default_rng(0).permutation(self.people)
        fitting = np.cumsum(np.minimum(self.counts[order], each)) <= faces
        return self.of(np.sort(order[fitting]), each)


@dataclass(frozen=True)
class Sample(Enrolled):
    """People whose `features` (n, d) are in memory, in half precision as stored.

    ids: (n,) those of the faces, where a caller has a use for them.
    """

    features: NDArray[np.float16]
    ids: NDArray[np.int64] | None = None

    @classmethod
    def of_one(cls, features: Floats) -> "Sample":
        """The faces (n, d) of someone who is in no gallery."""
        return cls(np.array([-1]), np.zeros(1, np.intp), features.astype(np.float16))

    @classmethod
    def of_nobody(cls, size: int) -> "Sample":
        return cls(np.zeros(0, np.int64), np.zeros(0, np.intp), np.zeros((0, size), np.float16))

    @property
    def faces(self) -> int:
        return len(self.features)

    @cached_property
    def owners(self) -> Indices:
        """(n,) the person of each face."""
        return np.repeat(np.arange(self.people), self.counts)

    def of(self, people: Indices, each: int | None = None) -> "Sample":
        rows, starts = runs(self.starts, self.faces, people, each)
        return Sample(self.keys[people], starts, self.features[rows])

    def spans(self) -> Iterator[tuple[int, int]]:
        """The first row and the number of faces of each person."""
        return zip(self.starts.tolist(), self.counts.tolist(), strict=True)

    @property
    def freedom(self) -> int:
        """Of the scatter within people. A lone person's is not told from what sets them apart."""
        return self.faces - self.people if self.people > 1 else 0

    def means(self, X: Floats | None = None) -> Floats:
        """(p, d) each person's mean of their features, or of their rows in X (n, d)."""
        rows = self.features.astype(np.float32) if X is None else X
        if self.faces == self.people:
            return rows.copy()
        return np.array([rows[start : start + count].mean(axis=0) for start, count in self.spans()])

    def mean_of_others(self, centroids: Floats) -> Floats:
        """(1, d) the mean of its people. One person has nobody to differ from, and gets 0."""
        # In double precision, so that people who are all alike differ from it by nothing at all.
        total = centroids.sum(axis=0, keepdims=True, dtype=np.float64)
        return np.asarray(total / self.people if self.people > 1 else 0 * total, np.float32)

    def keeping(self, faces: NDArray[np.bool_]) -> "Sample":
        """The sample of some faces, and of the people who have any of them."""
        people, starts = np.unique(self.owners[faces], return_index=True)
        ids = None if self.ids is None else self.ids[faces]
        return Sample(self.keys[people], starts, self.features[faces], ids)
