"""A neural gallery's score: the population's codings, under the gallery's own factorization."""

import math
from dataclasses import dataclass, replace

import numpy as np

from eigengate.factor.svd import truncated_svd
from eigengate.recognition import factorizing
from eigengate.recognition.calibration import holdout, impostors
from eigengate.recognition.factorizing import Plan
from eigengate.recognition.learning import Learning
from eigengate.recognition.linear import squares
from eigengate.recognition.neural import population
from eigengate.recognition.sample import Floats, Sample
from eigengate.recognition.scoring.recognizer import Factors, Probes, Recognizer, Templates
from eigengate.vision.extractor import Extractor, Framing, Population


@dataclass(frozen=True)
class Neural(Recognizer):
    """score = (a − mean)ᵀ (I − axesᵀ diag(damping) axes) (b − mean), for codings a and b.

    The population does not know a site's cameras. What they add to every face shows in the
    gallery's `mean` (d,) and its strongest `axes` (k, d). All of that is applied to the probe, so a
    template depends on nobody else.
    """

    population: Population
    mean: Floats
    axes: Floats
    damping: Floats
    codes_alone = True

    def probes(self, features: Floats) -> Probes:
        """`whole` holds the probe as the gallery sees it."""
        coded = population.codings(self.population, features)
        centred = coded[:, :-1] - self.mean
        return Probes(coded, centred - (centred @ self.axes.T * self.damping) @ self.axes)

    def templates(self, sample: Sample, *, whole: bool) -> Templates:
        rows = population.codings(self.population, sample.means())
        return Templates(rows, np.arange(sample.people), whole)

    def scores(self, probes: Probes, templates: Templates) -> Floats:
        z, rows = probes.whole, templates.rows
        products: Floats = z @ rows[:, :-1].T - z @ self.mean[:, None]
        return products - population.offsets(self.population, probes.coding[:, -1], rows[:, -1])

    def sketched(self) -> int:
        return len(self.mean)

    def coordinates(self, features: Floats, factors: Factors) -> Floats:
        return factors.code(population.codings(self.population, features)[:, :-1])

    def is_current(self, extractor: Extractor) -> bool:
        """An embedder that was calibrated again keeps its name."""
        now = extractor.population
        return all(
            np.array_equal(x, getattr(now, name)) for name, x in vars(self.population).items()
        )

    def outsiders(self, enrolled: Floats, new: Floats, threshold: float) -> list[int]:
        """New faces join the person one by one, the best match first, so none vouches for another
        unless it has matched by itself.

        With none enrolled, the person is whoever most of the new faces show.
        """
        faces, known = np.vstack([enrolled, new]), len(enrolled)
        rest = list(range(known, len(faces)))
        group = list(range(known)) or [rest.pop(self._most_typical(new))]
        probes = self.probes(faces)
        while rest:
            person = self.templates(Sample.of_one(faces[group]), whole=True)
            scores = self.scores(probes, person)[rest, 0]
            if scores.max() < threshold:
                break
            group.append(rest.pop(int(scores.argmax())))
        if not known and len(group) <= len(rest):
            return list(range(len(new)))
        return [row - known for row in rest]

    def _most_typical(self, faces: Floats) -> int:
        """The face that scores best against half of the others, and so belongs to any majority."""
        each = Templates(population.codings(self.population, faces), np.arange(len(faces)), True)
        scores = np.sort(self.scores(self.probes(faces), each), axis=1)
        return int(scores[:, (len(faces) - 1) // 2].argmax())


def learn(sample: Sample, plan: Plan) -> Learning:
    recognizer, factorized = _fitted(sample, plan)
    again = plan.for_folds(factorized)
    folds = holdout.folds(sample, lambda known: _fitted(known, again)[0])
    prior = impostors.EMBEDDINGS
    # A shared camera adds about 1 to impostors' scores until a gallery is large enough to show it.
    # The usual threshold has room for that, but tight crops use it up: they spread a quarter wider.
    if not folds and plan.extractor.framing is Framing.CROPPED:
        prior = replace(prior, centre=1)
    return Learning(recognizer, factorized, prior, folds, sample.people)


def _fitted(sample: Sample, plan: Plan) -> tuple[Neural, factorizing.Factorized]:
    """The embedder has learned what varies within a person, so `metric` is a plain SVD here."""
    assert plan.extractor.population
    X = population.codings(plan.extractor.population, sample.means())[:, :-1]
    factorized = factorizing.of(X, sample.people, plan)
    factors, trust = factorized.factors, (len(X) - 1) / (len(X) - 1 + impostors.EMBEDDINGS.worth)
    axes, damping = X[:0], np.zeros(0, np.float32)
    if len(factors.basis) > 1 and (centred := X - factors.mean).any():
        span = truncated_svd(factors.basis).Vt
        svd = truncated_svd(centred @ span.T)
        # Directions are levelled with the strongest that so many people could give by chance.
        share = population.loudest_share(plan.extractor.population)
        level = squares(X).mean() * (1 + math.sqrt(len(X) * share)) ** 2
        is_loud = svd.s**2 > level
        axes, damping = svd.Vt[is_loud] @ span, trust * (1 - level / svd.s[is_loud] ** 2)
    return Neural(plan.extractor.population, trust * factors.mean, axes, damping), factorized
