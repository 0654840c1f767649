"""From cosines to one score, on a scale where a typical stranger gets 0 with a spread near 1.

The constants are rounded from seven public sets of faces, among which they vary little; see
docs/accuracy.md. Calibration corrects what is left for each gallery.
"""

import math

import numpy as np

from eigengate.recognition.linear import standard_quantile, stretch
from eigengate.recognition.sample import Floats
from eigengate.vision.extractor import Embedding

# The spread of strangers' cosines once the gallery's mean is subtracted.
COARSE_SPREAD = 0.065
_FINE_SPREAD = 0.075
# Their centre and spread with nothing subtracted.
_PLAIN = (0.55, 0.05)

USUAL_TEXTURE_WEIGHT = 0.2
_CORRELATION = 0.3


def _over_bands(cosines: Floats) -> Floats:
    """The mean of (b, m, p) in which the worst band, perhaps covered, counts half."""
    mean: Floats = (cosines.sum(axis=0) - 0.5 * cosines.min(axis=0)) / (len(cosines) - 0.5)
    return mean


def of_texture(coarse: Floats, fine: Floats) -> Floats:
    """A soft maximum of two accounts: the head has turned, or only the light has changed."""
    turned = _over_bands(coarse) / COARSE_SPREAD
    relit = 0.25 * turned + _over_bands(fine) * (0.8 / _FINE_SPREAD)
    score: Floats = np.logaddexp(turned, relit) - 1
    return score


def of_plain_texture(coarse: Floats) -> Floats:
    return (_over_bands(coarse) - _PLAIN[0]) / _PLAIN[1]


def of_embedding(cosines: Floats, embedding: Embedding) -> Floats:
    centre, rare = math.atanh(embedding.median_cosine), math.atanh(embedding.rare_cosine)
    return (stretch(cosines) - centre) * (standard_quantile(1e-4) / (rare - centre))


def fused(texture: Floats, neural: Floats, weight: float) -> Floats:
    """Texture only ever speaks for a match: in ordinary photographs it is often low by chance."""
    texture = np.maximum(texture, 0)
    spread = math.sqrt(1 - 2 * weight * (1 - weight) * (1 - _CORRELATION))
    return (weight / spread) * texture + ((1 - weight) / spread) * neural


def texture_weight(texture: Floats, neural: Floats) -> float:
    """Texture's say, from how far each kind sets a gallery's people above strangers.

    It is capped because enrolled pictures are often more alike than later probes will be.
    """
    if len(texture) < 5:
        return USUAL_TEXTURE_WEIGHT
    ours, theirs = (max(float(np.median(scores)), 0.1) for scores in (texture, neural))
    return min(max(1.1 * ours / (ours + theirs), 0.15), 0.55)
