"""Whether new pictures plainly show someone other than the person they are filed under.

Texture varies so much with pose and light that a low score counts only against a person whose
other pictures agree closely. Faces are compared pair by pair with nothing learned from the gallery,
whose metric has been taught to overlook the differences between a person's enrolled faces.
"""

import numpy as np

from eigengate.recognition.linear import unit
from eigengate.recognition.sample import Floats
from eigengate.recognition.scoring.projection import split
from eigengate.recognition.texture import formula
from eigengate.vision.features.texture import LAYOUT

_CLOSE, _STRANGE = 2.3, -1.6
# Fewer pictures than this may all show one pose.
_ENOUGH_TO_JUDGE_BY = 4


def outsiders(enrolled: Floats, new: Floats) -> list[int]:
    """The rows of `new` that resemble none of `enrolled`, or, without those, none of the others."""
    if (len(enrolled) or len(new) - 1) < _ENOUGH_TO_JUDGE_BY:
        return []
    faces, known = np.vstack([enrolled, new]), len(enrolled) or len(new)
    coarse = unit(split(faces[:, : LAYOUT.views[0]], LAYOUT.bands))
    scores = formula.plain(coarse @ coarse[:, :known].mT)
    np.fill_diagonal(scores, -np.inf)
    best = scores.max(axis=1)
    strange = (np.median(best[:known]) >= _CLOSE) & (best < _STRANGE)
    return [int(row) for row in np.flatnonzero(strange[len(enrolled) :])]
