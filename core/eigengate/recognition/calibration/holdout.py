"""Scores that the fit has not seen: people who were fitted score better than anyone will later."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from eigengate.recognition.sample import Floats, Sample
from eigengate.recognition.scoring.recognizer import Recognizer

# Fewer people offer no impostors to calibrate on.
FEWEST_PEOPLE = 5
# A larger sample gives enough scores in fewer folds, and a fold in half as many probes.
_FACES_IN_ALL_FOLDS = 800


@dataclass(frozen=True)
class Fold:
    """Faces that were left out of a smaller fit.

    impostors: the probes of people who were left out too.
    searches: (m, p) their scores against everyone else.
    genuine: the scores of other faces against their own person.
    """

    impostors: Any
    searches: Floats
    genuine: Floats


def folds(sample: Sample, learn: Callable[[Sample], Recognizer]) -> list[Fold]:
    """Each fit leaves out a quarter of the people, and one face of every other who has several."""
    if sample.people < FEWEST_PEOPLE:
        return []
    count = min(max(_FACES_IN_ALL_FOLDS // sample.faces, 1), 4)
    return [_fold(sample, learn, fold) for fold in range(count)]


def _fold(sample: Sample, learn: Callable[[Sample], Recognizer], fold: int) -> Fold:
    nth = np.arange(sample.faces) - sample.starts[sample.owners]
    counts = sample.counts[sample.owners]
    absent = sample.owners % 4 == fold
    spared = ~absent & (counts > 1) & (nth == fold % counts)
    known = sample.keeping(~(absent | spared))
    recognizer, random = learn(known), np.random.default_rng(fold)
    others, own = (
        random.permutation(np.flatnonzero(x))[: _FACES_IN_ALL_FOLDS // 2] for x in (absent, spared)
    )
    impostors, probes = (
        recognizer.probes(sample.features[rows].astype(np.float32)) for rows in (others, own)
    )
    # Impostors meet people's full templates, which resemble anyone more than partial ones do.
    full = recognizer.templates(sample.keeping(~absent), whole=False)
    scores = recognizer.scores(probes, recognizer.templates(known, whole=False))
    genuine = scores[sample.keys[sample.owners[own], None] == known.keys]
    return Fold(impostors, recognizer.scores(impostors, full), genuine)
