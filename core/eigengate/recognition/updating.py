"""The thesis's update step: people who join a large gallery are coded in the basis that it has."""

from dataclasses import replace
from typing import Any

import numpy as np

from eigengate.recognition import verdicts
from eigengate.recognition.fitting import BASIS_FACES
from eigengate.recognition.model import FittedModel
from eigengate.recognition.search import index
from eigengate.recognition.search.index import Keys
from eigengate.recognition.summary import Summary

# Of a gallery's faces: so many changes leave a basis and its calibration out of date.
_MOST_DRIFT = 0.05


def is_sampled(keys: Any, people: int) -> Any:
    """Whether each key is of a steady random sample of so many people. It also serves as SQL."""
    return keys % 1_000_003 * 618_034 % 1_000_003 * people < 1_000_003 * BASIS_FACES


def holds_traces(model: FittedModel, erased: Keys) -> bool:
    """Of any of these people. Factors that began from earlier ones may hold anyone's."""
    warm = model.summary.warm_started
    return bool(len(erased) and (warm or np.isin(erased, model.learned_from).any()))


def keeps_codings(
    model: FittedModel, erased: Keys, *, revision: int, people: int, faces: int
) -> bool:
    """Whether those who did not change can keep their records. If not, all is fitted anew."""
    fitted, layout = model.summary, model.index.records.dtype
    may_sketch = model.recognizer.sketched() and not model.index.sketch
    if may_sketch and people * layout["exact"].shape[0] > 2 * index.WORTHWHILE:
        return False
    drift = max(revision - fitted.revision, abs(faces - fitted.faces))
    is_fresh = drift <= _MOST_DRIFT * fitted.faces and not holds_traces(model, erased)
    return model.recognizer.codes_alone or is_fresh


def needs_learning(model: FittedModel, changed: Keys, erased: Keys, people: int) -> bool:
    """Whether a recognizer that `codes_alone` should be learned again: its sample has changed."""
    return holds_traces(model, erased) or bool(
        (is_sampled(changed, people) | np.isin(changed, model.learned_from)).any()
    )


def described(model: FittedModel, **now: Any) -> Summary:
    """Its summary with these fields, and the threshold for its number of people."""
    summary = replace(model.summary, **now)
    threshold = verdicts.search_threshold(model.calibration, summary.settings, summary.people)
    missed = model.calibration.miss_rate(threshold)
    return replace(summary, threshold=threshold, expected_miss_rate=missed)
