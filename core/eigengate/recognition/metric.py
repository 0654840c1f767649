"""Recognition by the SVD under the within-person metric.

The metric discounts what varies between one person's pictures. The basis then spans the ways in
which people's centroids differ, and a probe is compared with each centroid by cosine.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from eigengate.factor.metric import Metric, metric_svd, shrunk_scatter
from eigengate.recognition.linear import in_batches, stretch, unit
from eigengate.recognition.recognizer import Probes, Templates
from eigengate.recognition.sample import Floats, Sample


def _standard(features: Floats) -> Floats:
    return unit(features - features.mean(axis=1, keepdims=True))


@dataclass(frozen=True)
class Centroids:
    """`basis` (k, d) is orthonormal in the space that `metric` whitens."""

    mean: Floats
    metric: Metric
    basis: Floats
    strengths: Floats

    @classmethod
    def fit(cls, sample: Sample, rank: int) -> Self:
        X = _standard(sample.features.astype(np.float32))
        centroids = np.add.reduceat(X, sample.starts) / sample.counts[:, None].astype(np.float32)
        mean = centroids.mean(axis=0)
        within = (X - centroids[sample.owners]).T
        metric = shrunk_scatter(within, sample.faces - sample.people, prior=5, max_rank=100)
        svd = metric_svd((centroids - mean).T, metric, min(rank, *centroids.shape))
        return cls(mean, metric, np.ascontiguousarray(svd.U.T), svd.s)

    def probes(self, features: Floats) -> Probes:
        whole = unit(self.metric.power((_standard(features) - self.mean).T, -0.5).T)
        return Probes(whole @ self.basis.T, whole)

    def templates(self, sample: Sample, *, whole: bool) -> Templates:
        rows = in_batches(
            lambda x: self.probes(x).whole if whole else self.probes(x).coding, sample.features
        )
        return Templates(
            unit(np.add.reduceat(rows, sample.starts)), np.arange(sample.people), whole
        )

    def scores(self, probes: Probes, templates: Templates) -> Floats:
        return stretch((probes.whole if templates.whole else probes.coding) @ templates.rows.T)

    def is_face(self, probes: Probes) -> bool:
        return True
