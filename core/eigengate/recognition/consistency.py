"""Whether new pictures plainly show someone other than the person they are filed under.

Faces are compared pair by pair with nothing learned from the gallery, whose metric has been taught
to overlook the differences between a person's enrolled faces.
"""

import numpy as np

from eigengate.recognition.linear import unit
from eigengate.recognition.sample import Floats
from eigengate.recognition.scoring import formula
from eigengate.recognition.scoring.projection import split
from eigengate.vision import texture
from eigengate.vision.extractor import Extractor

# On the scale of `formula`. Nine in ten impostors score below the first by an embedding, and
# almost no person does against all of their own pictures.
_STRANGE_EMBEDDING = 1.5
# Texture varies so much with pose and light that a low score counts only against a person whose
# other pictures agree closely.
_CLOSE_TEXTURE = 2.3
_STRANGE_TEXTURE = -1.6
# Fewer pictures than this may all show one pose.
_ENOUGH_TO_JUDGE_BY = 4
# Texture this alike overrules an embedding, which sunglasses can throw off.
_SAME_TEXTURE = 4.0


def outsiders(extractor: Extractor, enrolled: Floats, new: Floats) -> list[int]:
    """The rows of `new` that resemble none of `enrolled`, or, without those, none of the others."""
    faces = np.vstack([enrolled, new])
    known = len(enrolled) or len(new)
    if len(faces) < 2:
        return []
    start = extractor.embedding.size if extractor.embedding else 0
    coarse = unit(split(faces[:, start : start + texture.VIEWS[0]], texture.BANDS))
    by_texture = _nearest(formula.of_plain_texture(coarse @ coarse[:, :known].mT))
    if extractor.embedding:
        vectors = unit(extractor.embedding.damped(faces[:, :start]))
        scores = _nearest(formula.of_embedding(vectors @ vectors[:known].T, extractor.embedding))
        strange = (scores < _STRANGE_EMBEDDING) & (by_texture < _SAME_TEXTURE)
    else:
        scores, usual = by_texture, np.median(by_texture[:known])
        is_enough = (len(enrolled) or len(new) - 1) >= _ENOUGH_TO_JUDGE_BY
        strange = (is_enough and usual >= _CLOSE_TEXTURE) & (scores < _STRANGE_TEXTURE)
    if not len(enrolled):
        strange[scores.argmax()] = False  # Someone has to be the person.
    return [int(row) for row in np.flatnonzero(strange[len(enrolled) :])]


def _nearest(scores: Floats) -> Floats:
    """Each face's best score against another."""
    np.fill_diagonal(scores, -np.inf)
    best: Floats = scores.max(axis=1)
    return best
