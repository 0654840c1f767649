"""Scores that the fit has not seen: people who were fitted score better than anyone will later."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from eigengate.recognition.sample import Floats, Sample
from eigengate.recognition.scoring.recognizer import Recognizer, Templates

R = TypeVar("R", bound=Recognizer)

_FOLDS = 4
# A larger sample gives enough scores in fewer folds.
_FACES_IN_ALL_FOLDS = 800
_PROBES = 400


@dataclass(frozen=True)
class Fold(Generic[R]):
    """A smaller fit, and faces left out of it.

    stranger: (m,) whether the probe's person was left out too.
    own: (m, p) whether the probe shows that template's person.
    """

    recognizer: R
    templates: Templates
    probes: Any
    stranger: NDArray[np.bool_]
    own: NDArray[np.bool_]

    def impostor(self, scores: Floats) -> Floats:
        return scores[self.stranger].ravel()

    def genuine(self, scores: Floats) -> Floats:
        return scores[self.own]


def folds(sample: Sample, learn: Callable[[Sample], R]) -> Iterator[Fold[R]]:
    """Each fit leaves out a quarter of the people, and one face of every other who has several.

    It gives a fold of those strangers, then one of those faces.
    """
    nth = np.arange(sample.faces) - sample.starts[sample.owners]
    counts = sample.counts[sample.owners]
    for fold in range(min(max(_FACES_IN_ALL_FOLDS // sample.faces, 1), _FOLDS)):
        stranger = sample.owners % _FOLDS == fold
        left_out = stranger | ((counts > 1) & (nth == fold % counts))
        known = sample.keeping(~left_out)
        recognizer = learn(known)
        # Strangers meet people's full templates, which resemble anyone more than partial ones do.
        for probed, enrolled in (
            (stranger, sample.keeping(~stranger)),
            (left_out & ~stranger, known),
        ):
            rows = np.random.default_rng(fold).permutation(np.flatnonzero(probed))[:_PROBES]
            yield Fold(
                recognizer,
                recognizer.templates(enrolled, whole=False),
                recognizer.probes(sample.features[rows].astype(np.float32)),
                stranger[rows],
                sample.keys[sample.owners[rows], None] == enrolled.keys,
            )
