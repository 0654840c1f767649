"""Texture features, which need no weights.

A face is described twice on a grid of cells, from the logarithm of its grey levels, in which
lighting is a sum that band-pass filters remove:

- *coarse*: pooled Gabor magnitudes and histograms of Gabor phase, which survive a turn of the head;
- *fine*: local contrast pixel by pixel, which survives harsh light but wants close alignment.

Each view runs from the top row of cells to the bottom, so it splits evenly into bands. The features
are the two views, then the face's clarity, and last a 0.
"""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from eigengate.vision.errors import PictureError
from eigengate.vision.extractor import Extractor, Features, Pixels, Vector
from eigengate.vision.features.chip import SHAPE, Array
from eigengate.vision.features.gabor import GaborBank
from eigengate.vision.features.measurer import Framed


@dataclass(frozen=True)
class Layout:
    """A coarse cell has `coarse_cell` numbers, and a fine one is `fine_side` pixels a side."""

    grid: tuple[int, int]
    bands: int
    coarse_cell: int
    fine_side: int

    @property
    def cells_a_band(self) -> int:
        return self.grid[0] * self.grid[1] // self.bands

    @property
    def views(self) -> tuple[int, int]:
        """The sizes of coarse and of fine texture."""
        cells = self.grid[0] * self.grid[1]
        return cells * self.coarse_cell, cells * self.fine_side**2


LAYOUT = Layout(grid=(8, 7), bands=4, coarse_cell=32 + 64, fine_side=6)


class Texture:
    def extractor(self, prefix: str) -> Extractor:
        return Extractor(f"{prefix}/texture-2", Features.TEXTURE, sum(LAYOUT.views) + 2)

    def flaw(self, face: Framed) -> PictureError | None:
        return face.chip.blur

    def features(self, face: Framed, *, to_store: bool) -> Vector:
        return np.append(describe(face.chip.pixels), np.array([face.chip.clarity, 0], np.float32))

    def quality(self, features: Vector) -> float:
        return float(features[-2])


def describe(chip: Pixels) -> Vector:
    """The two views of a grey face of `SHAPE`."""
    levels = chip.astype(np.float32)
    log = np.log(levels + (0.05 * float(levels.mean()) + 1))
    log -= log.mean()
    coarse = np.concatenate([*map(_even, _bank().cells(log))], axis=2)
    return np.concatenate([coarse.ravel(), _even(_contrast(log)).ravel()])


@cache
def _bank() -> GaborBank:
    return GaborBank(SHAPE, LAYOUT.grid)


def _contrast(log: Array) -> Array:
    detail = cv2.GaussianBlur(log, (0, 0), 0.7) - cv2.GaussianBlur(log, (0, 0), 2)
    nearby = np.sqrt(cv2.GaussianBlur(detail * detail, (0, 0), 3))
    relative = np.tanh(detail / (nearby + (0.1 * float(np.abs(detail).mean()) + 1e-6)))
    (rows, columns), side = LAYOUT.grid, LAYOUT.fine_side
    small = cv2.resize(relative, (columns * side, rows * side), interpolation=cv2.INTER_AREA)
    return small.reshape(rows, side, columns, side).transpose(0, 2, 1, 3).reshape(rows, columns, -1)


def _even(cells: Array) -> Array:
    """Each cell centred and at length 1, so that every part of the face has the same say."""
    centred = cells - cells.mean(axis=2, keepdims=True)
    even: Array = centred / np.sqrt(np.vecdot(centred, centred)[..., None] + np.float32(1e-12))
    return even
