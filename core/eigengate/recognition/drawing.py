"""A model as pictures."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from eigengate.recognition.model import FittedModel
from eigengate.recognition.sample import Floats
from eigengate.recognition.settings import Method


@dataclass(frozen=True)
class Drawing:
    """Rows of grey levels from 0 to 255: the mean face, the basis, and a probe redrawn."""

    mean: Floats
    basis: Floats
    redrawn: Floats | None


def draw_factors(model: FittedModel, probe: Floats | None) -> Drawing:
    """For a factorization of the pixels themselves."""
    mean, basis = model.factors.mean, model.factors.basis
    redrawn = None
    if probe is not None:
        origin = 0 if model.summary.settings.method is Method.NMF else mean
        redrawn = origin + np.linalg.lstsq(basis.T, probe - origin)[0] @ basis
    return Drawing(mean, _stretched(basis), redrawn)


def draw_by_example(
    model: FittedModel, features: Floats, portraits: Floats, probe: Floats | None
) -> Drawing:
    """For a basis that is no picture: how the pixels of example faces vary with each coding."""
    code = partial(model.recognizer.coordinates, factors=model.factors)
    codings = code(features)
    centre, mean = codings.mean(axis=0), portraits.mean(axis=0)
    basis = np.linalg.lstsq(codings - centre, portraits - mean, rcond=0.01)[0]
    redrawn = None if probe is None else mean + (code(probe[None])[0] - centre) @ basis
    return Drawing(mean, _stretched(basis), redrawn)


def _stretched(rows: Floats) -> Floats:
    raised = rows - rows.min(axis=1, keepdims=True)
    stretched: Floats = raised * (255 / np.maximum(raised.max(axis=1, keepdims=True), 1e-12))
    return stretched
