"""Coded templates as records of one size, each of which depends on no other.

In a large gallery a record has one byte a number, and a sketch: the signs of random projections.
Two sketches differ in a share of their bits equal to the angle between the vectors over π
(Charikar, "Similarity estimation techniques from rounding algorithms", 2002). Only the people with
the nearest sketches are scored. So a match can be missed, but never made up.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from eigengate.recognition.sample import Floats, Indices, runs
from eigengate.recognition.scoring.recognizer import Templates

# Below this many numbers, scoring every row takes no longer than the index would.
WORTHWHILE = 2_000_000
_SHORTLIST = 192

Keys = NDArray[np.int64]
Records = NDArray[Any]


@dataclass(frozen=True)
class Sketch:
    """Of a row's first w numbers, less `centre` (w,), across `planes` (w, b)."""

    centre: Floats
    planes: Floats

    @classmethod
    def around(cls, centre: Floats) -> Self:
        width = len(centre)
        bits = 256 if width <= 64 else 512
        # Orthogonal planes waste no bits on telling the same thing twice.
        random = np.random.default_rng(0).standard_normal((max(width, bits), min(width, bits)))
        frame = np.linalg.qr(random)[0].astype(np.float32)
        return cls(centre, np.ascontiguousarray(frame if width >= bits else frame.T))

    def signs(self, rows: Floats) -> NDArray[np.uint8]:
        return np.packbits((rows[:, : len(self.centre)] - self.centre) @ self.planes > 0, axis=1)


def records(keys: Keys, templates: Templates, sketch: Sketch | None) -> Records:
    """One for each row. The few numbers after those that are sketched weigh most in a score, and
    stay exact."""
    rows = templates.rows
    width, bits = sketch.planes.shape if sketch else (0, 0)
    layout = [("key", "<i8"), ("exact", "<f4", (rows.shape[1] - width,))]
    if sketch:
        layout += [("step", "<f4"), ("levels", "i1", (width,)), ("bits", "u1", (bits // 8,))]
    coded = np.empty(len(rows), layout)
    coded["key"] = np.repeat(keys, np.diff(templates.starts, append=len(rows)))
    coded["exact"] = rows[:, width:]
    if sketch:
        centred = rows[:, :width] - sketch.centre
        coded["step"] = np.abs(centred).max(axis=1, initial=1e-12) / 127
        coded["levels"], coded["bits"] = (
            np.rint(centred / coded["step"][:, None]),
            sketch.signs(rows),
        )
    return coded


@dataclass(frozen=True)
class Index:
    """Each person's `records` are consecutive, from `starts` on. `whole` is as in `Templates`."""

    records: Records
    starts: Indices
    sketch: Sketch | None
    whole: bool = False

    @classmethod
    def over(cls, held: Records, sketch: Sketch | None, *, whole: bool = False) -> Self:
        starts = np.flatnonzero(np.diff(held["key"], prepend=held["key"][:1] - 1))
        return cls(held, starts, sketch, whole)

    def extended(self, keys: Keys, templates: Templates) -> Self:
        """It fills spare room behind these records, which this index does not see. So on average
        nothing is copied, and only the latest index of a line may be extended."""
        more, count = records(keys, templates, self.sketch), len(self.records)
        size, room = count + len(more), self.records.base
        if not count or not isinstance(room, np.ndarray) or len(room) < size:
            room = (
                np.concatenate([self.records, more, self.records, more]) if count else more.copy()
            )
        room[count:size] = more
        return replace(
            self, records=room[:size], starts=np.append(self.starts, count + templates.starts)
        )

    @cached_property
    def keys(self) -> Keys:
        """Of its people, whose places in it the other methods take and give."""
        return np.ascontiguousarray(self.records["key"][self.starts])

    def places(self, keys: Keys) -> Indices:
        order, wanted = self._order, np.unique(keys)
        first, last = (
            self.keys.searchsorted(wanted, "left", order),
            self.keys.searchsorted(wanted, "right", order),
        )
        return np.array(
            [at for x, y in zip(first, last, strict=True) for at in order[x:y]], np.intp
        )

    def of(self, people: Indices) -> Templates:
        rows, starts = runs(self.starts, len(self.records), people)
        some = self.records[rows]
        if not self.sketch:
            return Templates(some["exact"], starts, self.whole)
        coded = some["levels"] * some["step"][:, None] + self.sketch.centre
        return Templates(np.hstack([coded, some["exact"]]), starts, self.whole)

    def nearest(self, coding: Floats, at_least: int) -> tuple[Indices, Templates]:
        """The people who may be nearest to a coding (1, k), and their templates."""
        if not self.sketch:
            return np.arange(len(self.keys)), Templates(
                self.records["exact"], self.starts, self.whole
            )
        import faiss  # Slow to load, and most galleries never need it.

        faiss.omp_set_num_threads(1)
        size = len(self.records)
        count = min(_SHORTLIST + at_least * size // len(self.starts), size)
        rows = faiss.knn_hamming(self.sketch.signs(coding), self._bits, count)[1][0]
        people = np.unique(np.searchsorted(self.starts, rows, side="right") - 1)
        return people, self.of(people)

    def wipe(self, people: Indices) -> None:
        """Overwrites their numbers in memory."""
        rows = runs(self.starts, len(self.records), people)[0]
        self.records["exact"][rows] = 0
        if self.sketch:  # Equal sketches would fill the shortlist of a probe that is near them.
            noise = np.random.default_rng().integers(256, size=self._bits[rows].shape)
            self.records["bits"][rows] = self._bits[rows] = noise
            self.records["levels"][rows] = 0

    @cached_property
    def _order(self) -> Indices:
        return np.argsort(self.keys, kind="stable")

    @cached_property
    def _bits(self) -> NDArray[np.uint8]:
        return np.ascontiguousarray(self.records["bits"])
