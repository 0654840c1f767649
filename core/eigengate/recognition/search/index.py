"""Coded templates as records of one size, each of which depends on no other.

In a large gallery a record has one byte a number, and a sketch: random projections at two bits
each. Two of those are one code of a product quantizer that needs no training, which FAISS scans
(André, Kermarrec and Le Scouarnec, "Cache locality is not enough", 2015). Only the people with the
nearest sketches are scored. So a match can be missed, but never made up.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from eigengate.recognition.linear import unit
from eigengate.recognition.sample import Floats, Indices, runs
from eigengate.recognition.scoring.recognizer import Templates

# Below this many numbers, scoring every row takes no longer than the index would.
WORTHWHILE = 2_000_000
_SHORTLIST = 192
# The best four levels for a standard normal number (Max, "Quantizing for minimum distortion").
_LEVELS = np.array([-1.510, -0.4528, 0.4528, 1.510], np.float32)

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
        count = min(128 * math.ceil(width / 128), 512)
        # Orthogonal planes waste no bits on telling the same thing twice.
        random = np.random.default_rng(0).standard_normal((max(width, count), min(width, count)))
        frame = np.linalg.qr(random)[0].astype(np.float32)
        return cls(centre, np.ascontiguousarray(frame if width >= count else frame.T))

    def projected(self, rows: Floats) -> Floats:
        """Scaled so that each number is about standard normal."""
        across = (rows[:, : len(self.centre)] - self.centre) @ self.planes
        return unit(across) * np.float32(across.shape[1] ** 0.5)

    def codes(self, rows: Floats) -> NDArray[np.uint8]:
        levels = np.digitize(self.projected(rows), (_LEVELS[1:] + _LEVELS[:-1]) / 2)
        return (levels.reshape(len(rows), -1, 4) @ [1, 4, 16, 64]).astype(np.uint8)


def records(keys: Keys, templates: Templates, sketch: Sketch | None) -> Records:
    """One for each row. The few numbers after those that are sketched weigh most in a score, and
    stay exact."""
    rows = templates.rows
    width, count = sketch.planes.shape if sketch else (0, 0)
    layout = [("key", "<i8"), ("exact", "<f4", (rows.shape[1] - width,))]
    if sketch:
        layout += [("step", "<f4"), ("levels", "i1", (width,)), ("codes", "u1", (count // 4,))]
    coded = np.empty(len(rows), layout)
    coded["key"] = np.repeat(keys, np.diff(templates.starts, append=len(rows)))
    coded["exact"] = rows[:, width:]
    if sketch:
        centred = rows[:, :width] - sketch.centre
        coded["step"] = np.abs(centred).max(axis=1, initial=1e-12) / 127
        coded["levels"] = np.rint(centred / coded["step"][:, None])
        coded["codes"] = sketch.codes(rows)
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
        size = len(self.records)
        count = min(_SHORTLIST + at_least * size // max(len(self.starts), 1), size)
        rows = self._scanner.nearest(self.sketch.projected(coding), count)
        people = np.unique(np.searchsorted(self.starts, rows, side="right") - 1)
        return people, self.of(people)

    def wipe(self, people: Indices) -> None:
        """Overwrites their numbers in memory."""
        rows = runs(self.starts, len(self.records), people)[0]
        self.records["exact"][rows] = 0
        if self.sketch:  # Equal sketches would fill the shortlist of a probe that is near them.
            shape = len(rows), self.records["codes"].shape[1]
            noise = np.random.default_rng().integers(256, size=shape, dtype=np.uint8)
            self.records["codes"][rows], self.records["levels"][rows] = noise, 0
            self._scanner.overwrite(rows, noise)

    @cached_property
    def _order(self) -> Indices:
        return np.argsort(self.keys, kind="stable")

    @cached_property
    def _scanner(self) -> "_Scanner":
        return _Scanner(self.records["codes"])


class _Scanner:
    """FAISS's fast scan, which keeps the codes in an order of its own."""

    def __init__(self, codes: NDArray[np.uint8]) -> None:
        import faiss  # Slow to load, and most galleries never need it.

        self._faiss: Any = faiss  # Its stubs lack some of what it has.
        pairs = 2 * codes.shape[1]
        plain = faiss.IndexPQ(2 * pairs, pairs, 4, faiss.METRIC_INNER_PRODUCT)
        grid = np.stack(np.meshgrid(_LEVELS, _LEVELS), axis=-1)
        faiss.copy_array_to_vector(np.tile(grid.ravel(), pairs), plain.pq.centroids)
        plain.is_trained = True
        plain.add_sa_codes(np.ascontiguousarray(codes))
        self._index = self._faiss.IndexPQFastScan(plain)

    def nearest(self, projected: Floats, count: int) -> Indices:
        self._faiss.omp_set_num_threads(1)
        rows: Indices = self._index.search(projected, count)[1][0]
        return rows[rows >= 0]

    def overwrite(self, rows: Indices, codes: NDArray[np.uint8]) -> None:
        packer = self._index.get_CodePacker()
        held = self._faiss.rev_swig_ptr(self._index.codes.get(), self._index.codes.size())
        blocks = held.reshape(-1, 1, packer.block_size)
        for row, code in zip(rows.tolist(), codes, strict=True):
            packer.pack_1(code, row % packer.nvec, blocks[row // packer.nvec])
