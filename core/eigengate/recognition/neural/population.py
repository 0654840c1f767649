"""The population model: what to expect of any face that looks broadly like a given one.

An embedder crowds children, masked faces and blurred ones each into a small part of its space, so
their cosines are high whoever they are. A mixture of Gaussians finds such crowds. A face's coding
is what sets it apart from its own crowd, in units of that crowd's spread.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from eigengate.recognition.calibration.impostors import EMBEDDINGS
from eigengate.recognition.linear import standard_quantile, unit
from eigengate.recognition.sample import Floats
from eigengate.vision.extractor import Population

FEWEST_PEOPLE = 100
# Strangers who are blurred or covered in the very same way resemble each other more than any crowd
# of the mixture does. At the least clarity, `benchmarks.ablation` finds that worth 3 of a score.
_POOR_PAIR = 3 / 0.55


@dataclass(frozen=True)
class Shape:
    """The size of a mixture. With SFace, halving or doubling any of these changes little.

    loudest: no direction keeps more than this many times the mean variance. A few would otherwise
        outweigh the rest in an embedder such as dlib's.
    faces_a_component: fewer faces get fewer components.
    rank: how many directions of a component's covariance are its own.
    prior: how many faces the covariance of all is worth in that of each component.
    temperature: softens the posteriors, so that two pictures of one person get much the same.
    """

    components: int = 32
    faces_a_component: int = 200
    rank: int = 32
    prior: float = 20
    temperature: float = 6
    loudest: float = 2
    rounds: int = 30


@dataclass(frozen=True)
class Portraits:
    """The features of many people's faces, to fit a population model to.

    features: (n, d + 2).
    people: (n,) numbers, equal for the faces of one person.
    is_plain: (n,) false for a picture that was mirrored or degraded.
    upside_down: (u, d + 2) some faces, embedded the wrong way up.
    """

    features: Floats
    people: Floats
    is_plain: Floats
    upside_down: Floats


def codings(population: Population, features: Floats) -> Floats:
    """(m, d + 2) to (m, d + 1). Last comes the face's quality."""
    p, a = _residuals(population, features[:, :-2])
    along = np.tensordot(a, population.axes, (1, 2))
    spread = np.sqrt(np.vecdot(p, np.vecdot(along, along) + population.floors))
    scaled = a / (spread[:, None] * np.float32(math.sqrt(population.spread)))
    return np.column_stack([scaled, population.quality(features)]).astype(np.float32)


def offsets(population: Population, first: Floats, second: Floats) -> Floats:
    """(m, n) what to take from the product of two faces' codings, given their qualities.

    A flaw takes the share 1 − quality of a coding's variance, in a direction that all share.
    """
    poor: Floats = _POOR_PAIR * np.outer(*(np.sqrt(1 - x.clip(0, 1)) for x in (first, second)))
    return poor + np.float32(population.centre / population.spread)


def loudest_share(population: Population) -> float:
    """The share of a typical component's variance that lies in its strongest direction."""
    return float(
        np.mean(np.vecdot(population.axes, population.axes).max(axis=1) + population.floors)
    )


def fit(portraits: Portraits, shape: Shape | None = None) -> Population:
    """A fifth of the people are left out of the mixture, and its scores are measured on them."""
    is_held_out, is_plain = portraits.people % 5 == 0, portraits.is_plain
    seen = np.vstack([portraits.features[~is_held_out], portraits.upside_down])
    population = _mixture(unit(seen[:, :-2]), shape or Shape())
    poor = math.exp(np.median(portraits.upside_down[:, -1]))
    good = math.exp(np.quantile(portraits.features[is_plain, -1], 0.2))
    if poor < 0.85 * good:  # Otherwise this embedder's lengths say nothing of a face.
        population = replace(population, poor_length=poor, good_length=good)
    measured = is_held_out & is_plain
    return calibrated(population, portraits.features[measured], portraits.people[measured])


def calibrated(population: Population, features: Floats, people: Floats) -> Population:
    """With the centre of these people's impostor scores, and the spread that fits their tail."""
    coded, rate = codings(replace(population, spread=1), features)[:, :-1], 1e-3
    centre, rare = np.quantile(
        (coded @ coded.T)[people[:, None] < people], [0.5, 1 - rate]
    ).tolist()
    spread = (rare - centre) / standard_quantile(rate, EMBEDDINGS.freedom)
    return replace(population, centre=centre, spread=spread)


def _residuals(population: Population, embeddings: Floats) -> tuple[Floats, Floats]:
    """The posteriors (m, K), and each embedding less the mean that they give, at length 1."""
    x = unit(embeddings)
    x = x - x @ population.nuisance.T @ population.nuisance
    logits = x @ population.weights + population.biases
    p = np.exp(logits - logits.max(axis=1, keepdims=True))
    p /= p.sum(axis=1, keepdims=True)
    return p, unit(x - p @ population.means)


def _nuisance(x: Floats, loudest: float) -> Floats:
    variances, directions = np.linalg.eigh(np.cov(x.T))
    is_loud = variances > (most := loudest * variances.mean())
    damping = 1 - np.sqrt(most / variances[is_loud])
    return np.asarray((directions[:, is_loud] * np.sqrt(damping)).T, np.float32)


def _mixture(embeddings: Floats, shape: Shape) -> Population:
    """Expectation maximization with one covariance, and then each component's residuals."""
    nuisance = _nuisance(embeddings, shape.loudest)
    x = embeddings - embeddings @ nuisance.T @ nuisance
    count = min(max(len(x) // shape.faces_a_component, 1), shape.components)
    centred, identity = x - x.mean(axis=0), np.eye(x.shape[1], dtype=np.float32)
    seeds = unit(centred[np.random.default_rng(0).choice(len(x), count, replace=False)])
    shares = np.eye(count, dtype=np.float32)[(centred @ seeds.T).argmax(axis=1)]
    for _ in range(shape.rounds):
        sizes = shares.sum(axis=0) + 1e-6
        means = shares.T @ centred / sizes[:, None]
        covariance = (centred.T @ centred - (means.T * sizes) @ means) / len(x)
        # An embedder leaves some directions all but unused, and they must not decide.
        weights = np.linalg.solve(
            covariance + 0.1 * covariance.diagonal().mean() * identity, means.T
        )
        biases = np.log(sizes) - np.vecdot(means, weights.T) / 2
        shares = special.softmax(centred @ weights + biases, axis=1)
    biases, means = biases - x.mean(axis=0) @ weights, means + x.mean(axis=0)
    softened: tuple[Floats, Floats] = weights / shape.temperature, biases / shape.temperature
    draft = Population(nuisance, *softened, means, means[:, None], sizes, centre=0, spread=1)

    p, a = _residuals(draft, embeddings)
    usual = shape.prior * a.T @ a / len(a)
    values, vectors = np.linalg.eigh(
        [((a.T * q) @ a + usual) / (q.sum() + shape.prior) for q in p.T]
    )
    rank = min(shape.rank, x.shape[1] - 1)
    floors = values[:, :-rank].mean(axis=1)
    axes = vectors[..., -rank:] * np.sqrt(values[:, None, -rank:] - floors[:, None, None])
    return replace(draft, axes=axes.mT.astype(np.float32), floors=floors.astype(np.float32))
