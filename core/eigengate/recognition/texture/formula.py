"""The score of texture, from the cosines (b, m, p) of b bands. docs/recognition.md gives it.

It is on a scale where a typical impostor gets 0, with a spread near 1.
"""

import numpy as np

from eigengate.recognition.sample import Floats

COARSE_SPREAD, _FINE_SPREAD = 0.065, 0.075
"""Of impostors' cosines, once the gallery's mean is subtracted."""


def centred(coarse: Floats, fine: Floats) -> Floats:
    """A soft maximum of two accounts: the head has turned, or only the light has changed."""
    turned = _over_bands(coarse) / COARSE_SPREAD
    relit = 0.25 * turned + _over_bands(fine) * (0.8 / _FINE_SPREAD)
    soft: Floats = np.logaddexp(turned, relit) - 1
    return soft


def plain(coarse: Floats) -> Floats:
    """With no mean to subtract. Among faces from one camera, impostors then get 0.6 ± 0.05."""
    return (_over_bands(coarse) - 0.6) / 0.05


def poor_pair(probes: Floats, templates: Floats) -> Floats:
    """(m, p) what two faces of these clarities have in common, whoever they are."""
    better = np.maximum.outer(probes, templates)
    common: Floats = 22 * np.maximum(1 - better, 0) ** 2.5  # Rounding can exceed 1.
    return common


def _over_bands(cosines: Floats) -> Floats:
    """The mean in which the worst band, perhaps covered, counts half."""
    mean: Floats = (cosines.sum(axis=0) - 0.5 * cosines.min(axis=0)) / (len(cosines) - 0.5)
    return mean
