"""Recognition by centroids under the within-person metric, for every kind of features."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from eigengate.recognition.linear import squares, stretch, unit
from eigengate.recognition.sample import Floats, Sample
from eigengate.recognition.scoring import formula
from eigengate.recognition.scoring.projection import Projection, joined, split
from eigengate.recognition.scoring.recognizer import Probes, Templates
from eigengate.vision import texture
from eigengate.vision.extractor import Embedding, Extractor, Features, qualities_of

_PEOPLE_A_BATCH = 500
# How many degrees of freedom the identity is worth in each metric. An embedder has already
# learned what varies within a person, so a gallery may teach it little.
_PRIORS = {"pixels": 5.0, "texture": 3.0, "embedding": 3000.0}
_EMBEDDING_MEAN_PRIOR = 14.0
# People photographed in one way are at least this alike in coarse texture.
_USUAL_KINSHIP = 0.44
_ISOLATION_COST = 30.0
# What impostors gained when one person came from another set of faces than all the rest.
_HIGHEST_OFFSET = 6.0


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
        views = []
        for kind, start, size, bands in _layout(extractor):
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
            )
            views.append(view)
        kinship = np.median(_kinships(views[0], centroids, sample.people)) if len(X) else 0
        return cls(views, sample.keys, float(kinship), extractor.embedding)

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
        for part in sample.in_parts(_PEOPLE_A_BATCH):
            centroids = _means(self.prepared(part.features.astype(np.float32)), part)
            views = [view.templates(centroids, whole=whole) for view in self.views]
            last = np.column_stack([self._offsets(centroids, part), self._qualities(centroids)])
            rows.append(joined([*views, last[None]]))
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
        if self.is_centred:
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

    def _offsets(self, centroids: Floats, sample: Sample) -> Floats:
        """How much more than usual an impostor's texture is expected to score against each person.

        Someone who is not in the mean shares its error with every impostor. And someone who was
        photographed unlike the others resembles whoever else is photographed that way.
        """
        people = len(self.members)
        if not self.is_centred:
            return np.zeros(sample.people, np.float32)
        member = np.isin(sample.keys, self.members)
        shared = ~member / np.float32(people + 1)
        if self.is_pixels:
            return shared
        kinships = _kinships(self.views[0], centroids, np.where(member, people, np.inf))
        isolation = np.maximum(max(self.kinship, _USUAL_KINSHIP) - kinships - 0.015, 0)
        offsets = shared / formula.COARSE_SPREAD + _ISOLATION_COST * isolation
        return np.asarray(np.minimum(offsets, _HIGHEST_OFFSET), np.float32)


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


def _kinships(coarse: Projection, centroids: Floats, people: Floats | int) -> Floats:
    """(p,) each person's mean cosine with the others, if the mean is of `people`, them included."""
    bands, share = coarse.bands(centroids), 1 / np.maximum(people, 2)
    with_mean = (bands @ coarse.mean[..., None]).sum(axis=(0, 2))
    with_others: Floats = (with_mean - share * squares(bands).sum(axis=(0, 2))) / (1 - share)
    return with_others / texture.COARSE_SQUARED_LENGTH
