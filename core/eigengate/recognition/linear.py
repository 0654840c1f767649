"""Small array operations that the recognizers share."""

import functools

import numpy as np
from scipy import special

from eigengate.recognition.sample import Floats


def squares(rows: Floats) -> Floats:
    """(m, 1) the squared length of each row."""
    lengths: Floats = np.vecdot(rows, rows)[..., None]
    return lengths


def unit(rows: Floats) -> Floats:
    """Each row at length 1; a zero row stays zero."""
    return rows / np.sqrt(squares(rows) + np.float32(1e-12))


def stretch(cosines: Floats) -> Floats:
    """Fisher's transform, which makes cosines near to normal. It stays finite at 1."""
    return np.arctanh(cosines * np.float32(0.999))


@functools.lru_cache(1024)
def standard_quantile(rate: float, freedom: float) -> float:
    """How many spreads above its centre this share of Student's t lies."""
    return -float(special.stdtrit(freedom, rate))
