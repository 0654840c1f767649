"""Whether new pictures plainly show someone other than the person they are filed under.

Faces are compared pair by pair with nothing learned from the gallery, whose metric has been taught
to overlook the differences between a person's enrolled faces.
"""

import numpy as np

from eigengate.recognition.linear import unit
from eigengate.recognition.sample import Floats
from eigengate.recognition.scoring import evidence
from eigengate.recognition.scoring.projection import split
from eigengate.vision import texture
from eigengate.vision.extractor import Extractor

# On the scale of `evidence`. Nine in ten strangers score below the first by an embedding, and
# almost no person does against all of their own pictures.
_STRANGE_EMBEDDING = 1.5
# Texture varies so much with pose and light that a low score counts only against a person whose
# other pictures agree closely.
_CLOSE_TEXTURE = 3.3
_STRANGE_TEXTURE = 0.0
# A first call is often varied on purpose, and one or two pictures show little of a person.
_VERY_STRANGE_TEXTURE = -0.9
_ENOUGH_TO_JUDGE_BY = 3
# Texture this alike overrules an embedding, which sunglasses can throw off.
_SAME_TEXTURE = 5.0


def outsiders(extractor: Extractor, enrolled: Floats, new: Floats) -> list[int]:
    """The rows of `new` that resemble none of `enrolled`, or, without those, none of the others."""
    faces = np.vstack([enrolled, new])
    known = len(enrolled) or len(new)
    if len(faces) < 2:
        return []
    start = extractor.size - texture.SIZE
    coarse = unit(split(faces[:, start : start + texture.VIEWS[0]], texture.BANDS))
    by_texture = _nearest(evidence.of_plain_texture(coarse @ coarse[:, :known].mT))
    if extractor.embedding:
        vectors = faces[:, :start]
        scores = _nearest(evidence.of_embedding(vectors @ vectors[:known].T, extractor.embedding))
        strange = (scores < _STRANGE_EMBEDDING) & (by_texture < _SAME_TEXTURE)
    else:
        scores, usual = by_texture, np.median(by_texture[:known])
        limit = _STRANGE_TEXTURE if len(enrolled) >= _ENOUGH_TO_JUDGE_BY else _VERY_STRANGE_TEXTURE
        strange = (usual >= _CLOSE_TEXTURE) & (scores < limit)
    if not len(enrolled):
        strange[scores.argmax()] = False  # Someone has to be the person.
    return [int(row) for row in np.flatnonzero(strange[len(enrolled) :])]


def _nearest(scores: Floats) -> Floats:
    """Each face's best score against another."""
    np.fill_diagonal(scores, -np.inf)
    best: Floats = scores.max(axis=1)
    return best
