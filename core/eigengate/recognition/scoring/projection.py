"""One stretch of the features, cut into equal bands that are each factorized under a metric.

The metric discounts what varies between one person's pictures. The basis then spans the ways in
which people's centroids differ, and a probe is compared with a centroid by cosine, band by band.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from eigengate.factor.metric import metric_svd, shrunk_scatter
from eigengate.recognition.linear import squares, unit
from eigengate.recognition.sample import Floats

HIGHEST_RANK = 128
"""Of a basis whose rank is chosen: every direction in which people differ, up to this many."""
# More directions of within-person variation than this are each too weak to matter.
_METRIC_RANK = 64


@dataclass(frozen=True)
class Projection:
    """b bands of w features from column `start` on, with r directions of metric and rank k.

    mean: (b, w) subtracted first.
    axes: (b, k + r, w) the M-orthonormal basis, then the directions of M = I + excess.
    damping: (b, 1, r) excess / (1 + excess), so that M⁻¹ = I - damping along those directions.
    strengths: (k,) the singular values, over all bands.
    cells: how many cells of texture a band has, if each is to be taken `_beside_mean`.
    """

    start: int
    mean: Floats
    axes: Floats
    damping: Floats
    strengths: Floats
    cells: int = 0

    @classmethod
    def fit(
        cls,
        start: int,
        mean: Floats,
        spanned: Floats,
        deviations: Floats,
        freedom: int,
        *,
        rank: int,
        prior: float,
        cells: int = 0,
    ) -> Self:
        """A basis for `spanned` (b, p, w), under the scatter of `deviations` (b, n, w).

        Those have so many degrees of `freedom`, and the identity is worth `prior` more.
        """
        spanned, deviations = (_beside_mean(x, mean, cells) for x in (spanned, deviations))
        metrics = [
            shrunk_scatter(band.T, freedom, prior=prior, max_rank=_METRIC_RANK)
            for band in deviations
        ]
        rank = min(rank, *spanned.shape[1:])
        svds = [
            metric_svd(band.T, metric, rank or None)
            for band, metric in zip(spanned, metrics, strict=True)
        ]
        basis = _stacked([svd.V.T for svd in svds])
        axes = np.concatenate([basis, _stacked([m.directions for m in metrics])], axis=1)
        excess = _stacked([metric.excess for metric in metrics])[:, None]
        strengths = np.sqrt(np.square(_stacked([svd.s for svd in svds])).sum(axis=0))
        return cls(start, mean, axes, excess / (1 + excess), strengths, cells)

    @property
    def rank(self) -> int:
        return len(self.strengths)

    def bands(self, features: Floats) -> Floats:
        """(m, d) to (b, m, w)."""
        return split(features[:, self.start : self.start + self.mean.size], len(self.mean))

    def probes(self, features: Floats) -> tuple[Floats, Floats]:
        """Codings (b, m, k) and centred bands (b, m, w), each over its band's length under M⁻¹."""
        centred = _beside_mean(self.bands(features) - self.mean[:, None], self.mean, self.cells)
        along = centred @ self.axes.mT
        length = squares(centred) - np.vecdot(along[..., self.rank :] ** 2, self.damping)[..., None]
        scale = 1 / np.sqrt(np.maximum(length, np.float32(1e-8)))
        return along[..., : self.rank] * scale, centred * scale

    def templates(self, centroids: Floats, *, whole: bool) -> Floats:
        """Rows whose products with those of `probes` are cosines under the metric."""
        coding, centred = self.probes(centroids)
        if not whole:
            return unit(coding)
        directions = self.axes[:, self.rank :]
        dual: Floats = centred - (centred @ directions.mT * self.damping) @ directions
        return dual


def _beside_mean(bands: Floats, mean: Floats, cells: int) -> Floats:
    """Texture (b, m, w) with each cell made orthogonal to that of the `mean` (b, w) face.

    How strongly a cell shows the mean face depends on light and cover, and not on the person.
    """
    if not cells:
        return bands
    usual = unit(mean.reshape(len(mean), 1, cells, -1))
    parts = bands.reshape(*bands.shape[:2], *usual.shape[2:])
    rest: Floats = parts - np.vecdot(parts, usual)[..., None] * usual
    return rest.reshape(bands.shape)


def split(rows: Floats, bands: int) -> Floats:
    """(m, b·w) to (b, m, w), without copying."""
    return rows.reshape(len(rows), bands, rows.shape[1] // bands).transpose(1, 0, 2)


def joined(views: Sequence[Floats]) -> Floats:
    """Several (b, m, w) side by side as (m, …)."""
    return np.concatenate([band for view in views for band in view], axis=1)


def _stacked(arrays: Sequence[Floats]) -> Floats:
    """Bands may differ in rank; the shorter are filled with zeros."""
    stack = np.zeros((len(arrays), max(map(len, arrays)), *arrays[0].shape[1:]), np.float32)
    for place, array in zip(stack, arrays, strict=True):
        place[: len(array)] = array
    return stack
