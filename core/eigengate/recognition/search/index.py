"""The templates of a large gallery: one byte a number, and sketches that shortlist a few rows.

A sketch holds the signs of random projections, so that two differ in a share of their bits equal to
the angle between the vectors over π (Charikar, "Similarity estimation techniques from rounding
algorithms", 2002). Only the shortlist is scored. So a match can be missed, but never made up.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from eigengate.recognition.sample import Floats, Indices, runs
from eigengate.recognition.scoring.recognizer import Templates

# Below this many numbers, scoring every row takes no longer than the index would.
WORTHWHILE = 2_000_000
_SHORTLIST = 192
_ROWS_A_BATCH = 1024
_ROWS_IN_CENTRE = 5000


@dataclass(frozen=True)
class Sketch:
    """`bits` (n, b / 8) for w columns from `start` on, less `centre`, across `planes` (w, b)."""

    start: int
    centre: Floats
    planes: Floats
    bits: NDArray[np.uint8]

    @classmethod
    def of(cls, values: Callable[[slice, slice], Floats], count: int, columns: slice) -> Self:
        """Of `count` rows, whose `values` it takes by rows and columns, a few rows at a time."""
        centre = values(slice(0, count, max(1, count // _ROWS_IN_CENTRE)), columns).mean(axis=0)
        width = len(centre)
        bits = 256 if width <= 64 else 512
        # Orthogonal planes waste no bits on telling the same thing twice.
        random = np.random.default_rng(0).standard_normal((max(width, bits), min(width, bits)))
        frame = np.linalg.qr(random)[0].astype(np.float32)
        planes = np.ascontiguousarray(frame if width >= bits else frame.T)
        signs = np.empty((count, bits // 8), np.uint8)
        for rows in _batches(count):
            signs[rows] = _signs(values(rows, columns) - centre, planes)
        return cls(columns.start, centre, planes, signs)

    def nearest(self, coding: Floats, count: int) -> Indices:
        import faiss  # Slow to load, and most galleries never need it.

        faiss.omp_set_num_threads(1)
        probe = coding[:, self.start : self.start + len(self.centre)] - self.centre
        rows: Indices = faiss.knn_hamming(_signs(probe, self.planes), self.bits, count)[1][0]
        return rows


def _batches(count: int) -> list[slice]:
    return [slice(first, first + _ROWS_A_BATCH) for first in range(0, count, _ROWS_A_BATCH)]


def _step(low: Floats, high: Floats) -> Floats:
    """A little short, so that rounding lifts no value above `high`, such as a quality above 1."""
    step: Floats = np.maximum(high - low, np.float32(1e-12)) / np.float32(255.001)
    return step


def _levels(rows: Floats, low: Floats, step: Floats) -> NDArray[np.uint8]:
    levels: NDArray[np.uint8] = np.rint((rows - low) / step).clip(0, 255).astype(np.uint8)
    return levels


def _signs(rows: Floats, planes: Floats) -> NDArray[np.uint8]:
    return np.packbits(rows @ planes > 0, axis=1)


@dataclass(frozen=True)
class Index:
    """Coded templates whose rows are `low` + `step` × `levels`, column by column."""

    levels: NDArray[np.uint8]
    low: Floats
    step: Floats
    starts: Indices
    sketches: list[Sketch]

    @classmethod
    def build(cls, parts: Iterable[Templates], sketched: Sequence[slice]) -> Self:
        """Holds one of the `parts` at a time. A column's range is known only after the last, so
        each batch is first rounded within its own, and then again in place. The few columns after
        the coding weigh most in a score, so they are set aside and rounded only once."""
        buffer, count = bytearray(), 0  # Unlike a list of arrays, it need not be copied at the end.
        starts, batches, last = [], [], slice(sketched[-1].stop, None)
        for part in parts:
            starts.append(part.starts + count)
            for batch in _batches(len(part.rows)):
                rows = part.rows[batch]
                low, high = rows.min(axis=0), rows.max(axis=0)
                buffer += _levels(rows, low, _step(low, high)).tobytes()
                batches.append((slice(count, count + len(rows)), low, high, rows[:, last].copy()))
                count += len(rows)
        levels = np.frombuffer(buffer, np.uint8).reshape(count, -1)
        low = np.min([least for _, least, _, _ in batches], axis=0)
        step = _step(low, np.max([most for _, _, most, _ in batches], axis=0))
        for batch, least, most, aside in batches:
            rows = least + _step(least, most) * levels[batch]
            rows[:, last] = aside
            levels[batch] = _levels(rows, low, step)

        def values(rows: slice, columns: slice) -> Floats:
            found: Floats = low[columns] + step[columns] * levels[rows, columns]
            return found

        sketches = [Sketch.of(values, count, columns) for columns in sketched]
        return cls(levels, low, step, np.concatenate(starts), sketches)

    def of(self, people: Indices) -> Templates:
        rows, starts = runs(self.starts, len(self.levels), people)
        values = self.levels[rows].astype(np.float32)
        values *= self.step
        values += self.low
        return Templates(values, starts, whole=False)

    def shortlist(self, coding: Floats, at_least: int) -> Indices:
        """The people, in order, who may be nearest to a coding (1, k)."""
        count = min(_SHORTLIST + at_least * len(self.levels) // len(self.starts), len(self.levels))
        rows = np.concatenate([sketch.nearest(coding, count) for sketch in self.sketches])
        return np.unique(np.searchsorted(self.starts, rows, side="right") - 1)
