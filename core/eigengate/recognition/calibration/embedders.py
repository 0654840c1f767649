"""Measuring an embedder on many people, once, for every gallery that uses it."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from eigengate.factor.svd import truncated_svd
from eigengate.recognition.calibration.impostors import tail_spread
from eigengate.recognition.linear import standard_quantile, stretch, unit
from eigengate.recognition.sample import Floats
from eigengate.recognition.scoring.formula import EMBEDDING_FREEDOM
from eigengate.vision.extractor import Embedding

FEWEST_PEOPLE = 100
_NUISANCE_RANK = 16
_RARE = 1e-4
# Lengths count as quality only if an upside-down face loses at least this share of its length.
_TELLING_LOSS = 0.15


def measure(clean: Floats, degraded: Mapping[str, Floats]) -> Embedding:
    """From raw outputs: `clean` (p, d) has one face a person, and `degraded` some under each kind.

    The cosines come from people who were left out when the nuisance was found.
    """
    lengths = np.linalg.norm(clean, axis=1)
    poor = float(np.median(np.linalg.norm(degraded["upside down"], axis=1)))
    good = float(np.quantile(lengths, 0.2))
    if poor > (1 - _TELLING_LOSS) * good:
        poor = good = 0
    shifts = np.array([unit(outputs).mean(axis=0) for outputs in degraded.values()])
    draft = Embedding(clean.shape[1], 0, 1, round(poor, 3), round(good, 3))

    def fitted(outputs: Floats) -> Embedding:
        return replace(draft, nuisance=_nuisance(unit(outputs), shifts).round(4).tolist())

    halves = clean[::2], clean[1::2]
    scores = np.concatenate(
        [_impostor_scores(fitted(seen).damped(unseen)) for seen, unseen in (halves, halves[::-1])]
    )
    centre = float(np.median(scores))
    spread = tail_spread(scores, len(scores), EMBEDDING_FREEDOM, _RARE)
    rare = centre + spread * standard_quantile(_RARE, EMBEDDING_FREEDOM)
    median_cosine, rare_cosine = (round(math.tanh(x), 4) for x in (centre, rare))
    return replace(fitted(clean), median_cosine=median_cosine, rare_cosine=rare_cosine)


def _nuisance(faces: Floats, shifts: Floats) -> Floats:
    """Rows that level the strongest directions of faces and degradations with the next one."""
    both = np.vstack([faces / math.sqrt(len(faces)), shifts / math.sqrt(len(shifts))])
    svd = truncated_svd(both.astype(np.float64), min(_NUISANCE_RANK + 1, *both.shape))
    rows: Floats = np.sqrt(1 - svd.s[-1] / svd.s[:-1])[:, None] * svd.Vt[:-1]
    return rows


def _impostor_scores(vectors: Floats) -> Floats:
    cosines = unit(vectors) @ unit(vectors).T
    return stretch(cosines[np.triu_indices(len(vectors), 1)])
