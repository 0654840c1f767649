"""Small array operations that the recognizers share."""

import functools
from collections.abc import Callable

import numpy as np
from scipy import special

from eigengate.recognition.sample import Floats

_BATCH = 2048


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


def in_batches(function: Callable[[Floats], Floats], features: Floats) -> Floats:
    """`function` of all rows, without ever widening all of them to float32."""
    starts = range(0, max(len(features), 1), _BATCH)
    return np.concatenate([function(features[i : i + _BATCH].astype(np.float32)) for i in starts])


@functools.lru_cache(1024)
def standard_quantile(rate: float, freedom: float) -> float:
    """How many spreads above its centre this share of Student's t lies."""
    return -float(special.stdtrit(freedom, rate))
