"""The templates of a large gallery: one byte a number, and sketches that shortlist a few rows.

A sketch holds the signs of random projections, so that two differ in a share of their bits equal to
the angle between the vectors over π (Charikar, "Similarity estimation techniques from rounding
algorithms", 2002). Only the shortlist is scored. So a match can be missed, but never made up.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from eigengate.recognition.linear import in_batches
from eigengate.recognition.sample import Floats, Indices, runs
from eigengate.recognition.scoring.recognizer import Templates

# Below this many numbers, scoring every row takes no longer than the index would.
WORTHWHILE = 2_000_000
_SHORTLIST = 192


@dataclass(frozen=True)
class Sketch:
    """`bits` (n, b / 8) for w columns from `start` on, less `centre`, across `planes` (w, b)."""

    start: int
    centre: Floats
    planes: Floats
    bits: NDArray[np.uint8]

    @classmethod
    def of(cls, rows: Floats, columns: slice) -> Self:
        part = rows[:, columns]
        width = part.shape[1]
        bits = 256 if width <= 64 else 512
        # Orthogonal planes waste no bits on telling the same thing twice.
        random = np.random.default_rng(0).standard_normal((max(width, bits), min(width, bits)))
        frame = np.linalg.qr(random)[0].astype(np.float32)
        planes = np.ascontiguousarray(frame if width >= bits else frame.T)
        centre = part[:: max(1, len(part) // 5000)].mean(axis=0)
        return cls(
            columns.start, centre, planes, in_batches(lambda x: _signs(x - centre, planes), part)
        )

    def nearest(self, coding: Floats, count: int) -> Indices:
        import faiss  # Slow to load, and most galleries never need it.

        faiss.omp_set_num_threads(1)
        probe = coding[:, self.start : self.start + len(self.centre)] - self.centre
        rows: Indices = faiss.knn_hamming(_signs(probe, self.planes), self.bits, count)[1][0]
        return rows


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
    def build(cls, templates: Templates, sketched: Sequence[slice]) -> Self:
        rows = templates.rows
        low = rows.min(axis=0)
        step = np.maximum(rows.max(axis=0) - low, np.float32(1e-12)) / 255
        levels = in_batches(lambda x: np.rint((x - low) / step).astype(np.uint8), rows)
        return cls(
            levels, low, step, templates.starts, [Sketch.of(rows, part) for part in sketched]
        )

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
