"""The score of a probe against a template, as docs/recognition.md gives it.

Every term is on a scale where a typical impostor gets 0, with a spread near 1. `python -m
benchmarks.ablation` shows what each one is worth.
"""

import math

import numpy as np

from eigengate.recognition.linear import standard_quantile, stretch
from eigengate.recognition.sample import Floats
from eigengate.vision.extractor import Embedding

EMBEDDING_FREEDOM = 60
"""Of the Student's t that impostors' embedding scores follow."""

# The spread of impostors' cosines once the gallery's mean is subtracted.
COARSE_SPREAD = 0.065
_FINE_SPREAD = 0.075
# Their centre and spread with nothing subtracted, among faces from one camera.
_PLAIN = (0.6, 0.05)
# Only a probe below this clarity or strength needs texture.
_GOOD = np.array([0.7, 0.85], np.float32)
# Texture begins to count where the probe's clarity or strength is this far below the template's,
# and counts in full after a further gap.
_TOLERATED = np.array([0.3, 0], np.float32)
_QUALITY_GAP = 0.2
# What two faces of quality 0 have in common, whoever they are.
_POOR_PAIR = 22.0


def score(embedding: Floats | None, texture: Floats, probe: Floats, template: Floats) -> Floats:
    """(m, p) from the two kinds of evidence, and the qualities (m, 2) and (p, 2) of both sides.

    An embedding fails on covered or badly lit faces, where texture still works. So texture can
    raise the score of a probe that is poorer than the template, and never lowers one.
    """
    better = np.maximum.outer(probe.min(axis=1), template.min(axis=1))
    shared: Floats = _POOR_PAIR * np.maximum(1 - better, 0) ** 2.5  # Rounding can exceed 1.
    if embedding is None:
        return texture - shared
    weight = ((template - probe[:, None] - _TOLERATED).max(axis=2) / _QUALITY_GAP).clip(0, 1)
    weight *= (probe < _GOOD).any(axis=1, keepdims=True)
    total: Floats = embedding + weight * np.maximum(texture - 1, 0) - shared
    return total


def needs_texture(probe: Floats) -> bool:
    """Whether texture can add to an embedding's score, given a probe's qualities (2,)."""
    return bool((probe < _GOOD).any())


def of_embedding(cosines: Floats, embedding: Embedding) -> Floats:
    centre, rare = math.atanh(embedding.median_cosine), math.atanh(embedding.rare_cosine)
    reach = standard_quantile(1e-4, EMBEDDING_FREEDOM)
    return (stretch(cosines) - centre) * (reach / (rare - centre))


def of_texture(coarse: Floats, fine: Floats) -> Floats:
    """A soft maximum of two accounts: the head has turned, or only the light has changed."""
    turned = _over_bands(coarse) / COARSE_SPREAD
    relit = 0.25 * turned + _over_bands(fine) * (0.8 / _FINE_SPREAD)
    soft: Floats = np.logaddexp(turned, relit) - 1
    return soft


def of_plain_texture(coarse: Floats) -> Floats:
    """For one person, who has no others whose mean could be subtracted."""
    return (_over_bands(coarse) - _PLAIN[0]) / _PLAIN[1]


def _over_bands(cosines: Floats) -> Floats:
    """The mean of (b, m, p) in which the worst band, perhaps covered, counts half."""
    mean: Floats = (cosines.sum(axis=0) - 0.5 * cosines.min(axis=0)) / (len(cosines) - 0.5)
    return mean
