"""Grey levels, compared with each person's centroid under the within-person metric."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from eigengate.recognition.linear import stretch
from eigengate.recognition.pixels.recognizer import PixelRecognizer, standard
from eigengate.recognition.sample import Floats, Sample
from eigengate.recognition.scoring.projection import Projection
from eigengate.recognition.scoring.recognizer import Factors, Probes, Templates


@dataclass(frozen=True)
class Centroids(PixelRecognizer):
    """members: (p,) the keys of the people in the mean."""

    view: Projection
    members: NDArray[np.int64]

    @classmethod
    def fit(cls, sample: Sample, rank: int) -> Self:
        X = standard(sample.features.astype(np.float32))
        centroids = sample.means(X)
        mean = sample.mean_of_others(centroids)
        spanned, deviations = centroids - mean, X - centroids[sample.owners]
        view = Projection.fit(
            0, mean, spanned[None], deviations[None], sample.freedom, rank=rank, prior=5
        )
        return cls(view, sample.keys)

    def probes(self, features: Floats) -> Probes:
        coding, whole = self.view.probes(standard(features))
        return Probes(coding[0], whole[0])

    def templates(self, sample: Sample, *, whole: bool) -> Templates:
        """Each row ends with an offset, since a newcomer shares the mean's error with impostors."""
        centroids = sample.means(standard(sample.features.astype(np.float32)))
        offsets = ~np.isin(sample.keys, self.members) / np.float32(len(self.members) + 1)
        rows = np.column_stack([self.view.templates(centroids, whole=whole)[0], offsets])
        return Templates(rows, np.arange(sample.people), whole)

    def scores(self, probes: Probes, templates: Templates) -> Floats:
        ours, rows = probes.whole if templates.whole else probes.coding, templates.rows
        scores: Floats = stretch(ours @ rows[:, : ours.shape[1]].T) - rows[:, ours.shape[1]]
        return scores

    def sketched(self) -> int:
        return self.view.rank

    def coordinates(self, features: Floats, factors: Factors) -> Floats:
        return self.probes(features).coding
