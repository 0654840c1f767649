"""Recognition by texture: each person's centroid, band by band, under the within-person metric."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from eigengate.recognition import factorizing
from eigengate.recognition.calibration import holdout, impostors
from eigengate.recognition.factorizing import Factorized, Plan
from eigengate.recognition.learning import Learning
from eigengate.recognition.sample import Floats, Sample
from eigengate.recognition.scoring.projection import HIGHEST_RANK, Projection, joined, split
from eigengate.recognition.scoring.recognizer import Factors, Probes, Recognizer, Templates
from eigengate.recognition.settings import Method
from eigengate.recognition.texture import consistency, formula, shared
from eigengate.vision.features.texture import LAYOUT


@dataclass(frozen=True)
class TextureProbes(Probes):
    """clarities: (m,)."""

    clarities: Floats


@dataclass(frozen=True)
class BandedTexture(Recognizer):
    """`views` are coarse and fine texture.

    members: (p,) the keys of the people in the mean.
    usual_cosine: that of two of them in coarse texture, with nothing subtracted.
    """

    views: list[Projection]
    members: NDArray[np.int64]
    usual_cosine: float

    @classmethod
    def fit(cls, sample: Sample, rank: int, basis: Floats | None = None) -> Self:
        """Given the `basis` (k, d) of another factorization, it keeps that and learns no metric."""
        X = sample.features.astype(np.float32)
        centroids = sample.means(X)
        mean, deviations = sample.mean_of_others(centroids), X - centroids[sample.owners]
        (coarse, fine), usual = LAYOUT.views, 0.0
        if sample.people > 1:
            bands, centre = (split(x[:, :coarse], LAYOUT.bands) for x in (centroids, mean))
            usual = float(
                np.median(shared.cosines(bands, centre[:, 0], sample.people).mean(axis=0))
            )
            centroids = _levelled(centroids, centre[:, 0])
        spanned = centroids - mean
        if basis is not None:  # One person has no mean subtracted, so the basis must span them.
            spanned = np.vstack([basis, spanned * (sample.people == 1)])[: len(basis) + 1]
        views = [
            Projection.fit(
                columns.start,
                mean[0, columns].reshape(LAYOUT.bands, -1),
                split(spanned[:, columns], LAYOUT.bands),
                split(deviations[:, columns], LAYOUT.bands),
                sample.freedom if basis is None else 0,
                rank=rank if basis is None else len(spanned),
                prior=3,
                cells=LAYOUT.cells_a_band if sample.people > 1 else 0,
            )
            for columns in (slice(0, coarse), slice(coarse, coarse + fine))
        ]
        return cls(views, sample.keys, usual)

    @property
    def is_centred(self) -> bool:
        """Whether it has enough people for their mean to be subtracted."""
        return len(self.members) > 1

    @property
    def prior(self) -> impostors.ImpostorScores:
        return impostors.TEXTURE if self.is_centred else impostors.PLAIN_TEXTURE

    def probes(self, features: Floats) -> TextureProbes:
        codings, wholes = zip(*(view.probes(features) for view in self.views), strict=True)
        return TextureProbes(joined(codings), joined(wholes), features[:, -2])

    def templates(self, sample: Sample, *, whole: bool) -> Templates:
        """Each row ends with the person's offset and their clarity."""
        centroids, coarse = sample.means(), self.views[0]
        offsets: Floats = np.zeros(sample.people, np.float32)
        weights: Floats | int = 1
        if self.is_centred:
            # Someone who is no member of the mean shares its error with every impostor.
            among = np.where(np.isin(sample.keys, self.members), len(self.members), np.inf)
            bands = coarse.bands(centroids)
            offsets = shared.with_strangers(bands, coarse.mean, among, self.usual_cosine)
            offsets /= formula.COARSE_SPREAD
            weights = shared.band_weights(bands, coarse.mean, among)
            centroids = _levelled(centroids, coarse.mean)
        views = [weights * view.templates(centroids, whole=whole) for view in self.views]
        rows = joined([*views, np.column_stack([offsets, centroids[:, -2]])[None]])
        return Templates(rows, np.arange(sample.people), whole)

    def scores(self, probes: TextureProbes, templates: Templates) -> Floats:
        ours, rows = probes.whole if templates.whole else probes.coding, templates.rows
        cosines, start = [], 0
        for view in self.views:
            bands = len(view.mean)
            stop = start + (view.mean.size if templates.whole else bands * view.rank)
            cosines.append(split(ours[:, start:stop], bands) @ split(rows[:, start:stop], bands).mT)
            start = stop
        offsets, clarities = rows[:, start], rows[:, start + 1]
        if self.is_centred:
            scores = formula.centred(cosines[0], cosines[1]) - offsets
        else:
            scores = formula.plain(cosines[0])
        scores -= formula.poor_pair(probes.clarities, clarities)
        return scores

    def sketched(self) -> int:
        return sum(len(view.mean) * view.rank for view in self.views)

    def coordinates(self, features: Floats, factors: Factors) -> Floats:
        if len(factors.basis):
            return factors.code(features)
        # Each band has axes of its own; the one across the eyes stands for them.
        return self.views[0].probes(features)[0][1, ...]

    def outsiders(self, enrolled: Floats, new: Floats, threshold: float) -> list[int]:
        return consistency.outsiders(enrolled, new)


def learn(sample: Sample, plan: Plan) -> Learning:
    recognizer, done = _fitted(sample, plan)
    if plan.settings.method is Method.METRIC:
        rank = max(*(view.rank for view in recognizer.views), 1)
        folds = holdout.folds(sample, lambda known: BandedTexture.fit(known, rank))
    else:
        folds = holdout.folds(sample, lambda known: _fitted(known, plan.for_folds(done))[0])
    return Learning(recognizer, done, recognizer.prior, folds, sample.people)


def _fitted(sample: Sample, plan: Plan) -> tuple[BandedTexture, Factorized]:
    if plan.settings.method is not Method.METRIC and sample.faces:
        done = factorizing.of(sample.features.astype(np.float32), sample.people, plan)
        return BandedTexture.fit(sample, 0, done.factors.basis), done
    fitted = BandedTexture.fit(sample, plan.settings.rank or HIGHEST_RANK)
    length = np.sqrt(len(fitted.views) * LAYOUT.bands)
    return fitted, factorizing.under_metric(
        sample.features, lambda x: fitted.probes(x).coding / length, fitted.views[0].strengths
    )


def _levelled(centroids: Floats, mean: Floats) -> Floats:
    """Without `shared.by_all_cells` in the coarse texture."""
    levelled = centroids.copy()
    levelled[:, : mean.size] -= shared.by_all_cells(
        split(centroids[:, : mean.size], len(mean)), mean
    )
    return levelled
