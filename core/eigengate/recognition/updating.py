"""The thesis's update step: people who join a large gallery are coded in the basis that it has."""

import time
from dataclasses import dataclass, replace

from eigengate.recognition import verdicts
from eigengate.recognition.coding import Coding
from eigengate.recognition.model import Increment, Learned
from eigengate.recognition.sample import Enrolled
from eigengate.recognition.search.matcher import MOST_WITH_WHOLE
from eigengate.recognition.summary import Summary
from eigengate.vision.extractor import Extractor

# A starting server fetches the increments one by one.
_MOST_INCREMENTS = 250
# No index covers them, so every search scores them all.
_MOST_PEOPLE = 2000
# Neither the basis nor the calibration has seen them.
_MOST_SHARE_OF_FACES = 0.05


@dataclass(frozen=True)
class Drift:
    """What increments hold. Someone who is in two of them counts twice."""

    increments: int
    people: int
    faces: int

    def after(self, changed: Enrolled) -> "Drift":
        return Drift(self.increments + 1, self.people + changed.people, self.faces + changed.faces)


def is_large(model: Summary) -> bool:
    """Whether its basis serves newcomers as well as it does the people whom it was fitted to."""
    return model.people > MOST_WITH_WHOLE


def may_update(learned: Learned, extractor: Extractor, drift: Drift) -> bool:
    """Whether a model may drift so far from its full fit. If not, it is fitted anew."""
    fitted = learned.summary
    return (
        is_large(fitted)
        and fitted.extractor == extractor.name
        and learned.recognizer.is_current(extractor)
        and drift.increments <= _MOST_INCREMENTS
        and drift.people <= _MOST_PEOPLE
        and drift.faces <= _MOST_SHARE_OF_FACES * fitted.faces
    )


def update(
    learned: Learned, changed: Enrolled, *, revision: int, people: int, faces: int
) -> tuple[Summary, Increment]:
    """Codes the `changed` people of a gallery that now has so many `people` and `faces`."""
    began, coding = time.perf_counter(), Coding(learned.recognizer, changed)
    templates = coding.plain()
    threshold = verdicts.search_threshold(learned.calibration, learned.summary.settings, people)
    summary = replace(
        learned.summary,
        revision=revision,
        people=people,
        faces=faces,
        threshold=threshold,
        seconds=time.perf_counter() - began,
        warm_started=True,
        expected_miss_rate=learned.calibration.miss_rate(threshold),
    )
    return summary, Increment(coding.keys, coding.names, templates)
