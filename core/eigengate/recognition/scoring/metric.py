"""Recognition by centroids under the within-person metric, for every kind of features."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from eigengate.recognition.linear import stretch, unit
from eigengate.recognition.sample import Floats, Sample
from eigengate.recognition.scoring import formula, oddity
from eigengate.recognition.scoring.projection import Projection, joined, split
from eigengate.recognition.scoring.recognizer import Probes, Templates
from eigengate.vision import texture
from eigengate.vision.extractor import Embedding, Extractor, Features, qualities_of

_FACES_A_BATCH = 1000
# How many degrees of freedom the identity is worth in each metric. An embedder has already
# learned what varies within a person, so a gallery may teach it little.
_PRIORS = {"pixels": 5.0, "texture": 3.0, "embedding": 3000.0}
_EMBEDDING_MEAN_PRIOR = 14.0


@dataclass(frozen=True)
class RatedProbes(Probes):
    """qualities: (m, 2) from `qualities_of`."""

    qualities: Floats


@dataclass(frozen=True)
class Centroids:
    """Pixels are one view. Texture is two, coarse and fine, and an embedding is a third.

    members: (p,) the keys of the people in the mean.
    kinship: the usual cosine between two of them in coarse texture, with nothing subtracted.
    """

    views: list[Projection]
    members: NDArray[np.int64]
    kinship: float
    embedding: Embedding | None

    @classmethod
    def fit(
        cls, sample: Sample, extractor: Extractor, rank: int, basis: Floats | None = None
    ) -> Self:
        """Given the `basis` (k, d) of another factorization, it keeps that and learns no metric."""
        X = sample.features.astype(np.float32)
        X = (
            _standard(X)
            if extractor.features is Features.PIXELS
            else _damped(X, extractor.embedding)
        )
        basis = None if basis is None else _damped(basis, extractor.embedding)
        centroids = _means(X, sample)
        mean = centroids.sum(axis=0, keepdims=True) / np.float32(max(sample.people, 1))
        freedom = sample.faces - sample.people if basis is None else 0
        X -= centroids[sample.owners]
        layout, kinship = _layout(extractor), 0.0
        is_texture = extractor.features is not Features.PIXELS and sample.people > 1
        if is_texture:
            _, start, size, bands = layout[0]
            coarse, usual = (split(x[:, start : start + size], bands) for x in (centroids, mean))
            kinships = oddity.kinships(coarse, usual[:, 0], sample.people)
            kinship = float(np.median(kinships.mean(axis=0)))
            centroids = _levelled(centroids, start, usual[:, 0])
        views = []
        for kind, start, size, bands in layout:
            columns = slice(start, start + size)
            origin = mean * np.float32(_share_of_mean(kind, sample.people))
            spanned = centroids - origin if basis is None else np.vstack([basis, mean - origin])
            view = Projection.fit(
                start,
                origin[0, columns].reshape(bands, -1),
                split(spanned[:, columns], bands),
                split(X[:, columns], bands),
                freedom if sample.people > 1 else 0,
                rank=rank if basis is None else len(spanned),
                prior=_PRIORS[kind],
                cells=texture.CELLS_A_BAND if is_texture and kind == "texture" else 0,
            )
            views.append(view)
        return cls(views, sample.keys, kinship, extractor.embedding)

    @property
    def is_pixels(self) -> bool:
        return len(self.views) == 1

    @property
    def is_centred(self) -> bool:
        """Whether it has enough people for their mean to be subtracted."""
        return len(self.members) > 1

    def prepared(self, features: Floats) -> Floats:
        return _standard(features) if self.is_pixels else _damped(features, self.embedding)

    def probes(self, features: Floats) -> RatedProbes:
        features = self.prepared(features)
        codings, wholes = zip(*(view.probes(features) for view in self.views), strict=True)
        return RatedProbes(joined(codings), joined(wholes), self._qualities(features))

    def templates(self, sample: Sample, *, whole: bool) -> Templates:
        """Each row ends with the person's offset and their two qualities."""
        rows = []
        for part in sample.in_parts(_FACES_A_BATCH):
            centroids = _means(self.prepared(part.features.astype(np.float32)), part)
            rows.append(self._rows(centroids, np.isin(part.keys, self.members), whole))
        return Templates(np.concatenate(rows), np.arange(sample.people), whole)

    def scores(self, probes: RatedProbes, templates: Templates) -> Floats:
        ours, rows = probes.whole if templates.whole else probes.coding, templates.rows
        cosines, start = [], 0
        for view in self.views:
            bands = len(view.mean)
            stop = start + (view.mean.size if templates.whole else bands * view.rank)
            cosines.append(split(ours[:, start:stop], bands) @ split(rows[:, start:stop], bands).mT)
            start = stop
        offsets, qualities = rows[:, -3], rows[:, -2:]
        if self.is_pixels:
            pixels: Floats = stretch(cosines[0][0]) - offsets
            return pixels
        if not cosines[0].any():  # No probe's texture was measured.
            by_texture = cosines[0][0]
        elif self.is_centred:
            by_texture = formula.of_texture(cosines[0], cosines[1]) - offsets
        else:
            by_texture = formula.of_plain_texture(cosines[0])
        embedded = formula.of_embedding(cosines[2][0], self.embedding) if self.embedding else None
        return formula.score(embedded, by_texture, probes.qualities, qualities)

    def _qualities(self, features: Floats) -> Floats:
        if self.is_pixels:
            return np.ones((len(features), 2), np.float32)
        return qualities_of(features, self.embedding)

    def sketched(self) -> list[slice]:
        """Texture and the embedding apart, since either may be all that a match has."""
        widths = [len(view.mean) * view.rank for view in self.views]
        first = sum(widths[:2])
        return [slice(0, first), *(slice(first, first + width) for width in widths[2:])]

    def is_face(self, probes: Probes) -> bool:
        return True

    def _rows(self, centroids: Floats, member: NDArray[np.bool_], whole: bool) -> Floats:
        """Someone who is no `member` of the mean shares its error with every impostor."""
        people, coarse = len(self.members), self.views[0]
        offsets = ~member * np.float32(self.is_centred / (people + 1))
        weights: list[Floats | int] = [1] * len(self.views)
        if self.is_centred and not self.is_pixels:
            bands, among = coarse.bands(centroids), np.where(member, people, np.inf)
            offsets = oddity.shared(bands, coarse.mean, among, self.kinship)
            offsets /= formula.COARSE_SPREAD
            kinship = oddity.kinships(bands, coarse.mean, among)
            weights[:2] = [oddity.trust(kinship, oddity.singleness(bands))] * 2
            centroids = _levelled(centroids, coarse.start, coarse.mean)
        views = [
            weight * view.templates(centroids, whole=whole)
            for weight, view in zip(weights, self.views, strict=True)
        ]
        last = np.column_stack([offsets, self._qualities(centroids)])
        return joined([*views, last[None]])


def _layout(extractor: Extractor) -> list[tuple[str, int, int, int]]:
    """The kind, first column, size and number of bands of each view."""
    if extractor.features is Features.PIXELS:
        return [("pixels", 0, extractor.size, 1)]
    start, (coarse, fine) = extractor.embedding.size if extractor.embedding else 0, texture.VIEWS
    views = [("texture", start, coarse, texture.BANDS)]
    views.append(("texture", start + coarse, fine, texture.BANDS))
    return [*views, ("embedding", 0, start, 1)] if start else views


def _share_of_mean(kind: str, people: int) -> float:
    """How much of the gallery's mean is subtracted. One person has nobody to differ from.

    An embedding is centred already, so a few people's mean adds more noise than it removes.
    """
    if people < 2:
        return 0
    return (people - 1) / (people + _EMBEDDING_MEAN_PRIOR) if kind == "embedding" else 1


def _standard(pixels: Floats) -> Floats:
    return unit(pixels - pixels.mean(axis=1, keepdims=True))


def _damped(features: Floats, embedding: Embedding | None) -> Floats:
    if embedding is None:
        return features
    size = embedding.size
    return np.hstack([embedding.damped(features[:, :size]), features[:, size:]])


def _means(X: Floats, sample: Sample) -> Floats:
    rows = [X[start : start + count].mean(axis=0) for start, count in sample.spans()]
    return np.array(rows, np.float32).reshape(sample.people, X.shape[1])


def _levelled(centroids: Floats, start: int, mean: Floats) -> Floats:
    """Without `oddity.common` in the coarse texture, which begins at that column."""
    levelled, columns = centroids.copy(), slice(start, start + mean.size)
    levelled[:, columns] -= oddity.common(split(centroids[:, columns], len(mean)), mean)
    return levelled
