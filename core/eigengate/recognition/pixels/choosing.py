"""Which recognizer a gallery of pixels gets: that follows from its method and its size."""

import math

import numpy as np

from eigengate.factor.svd import truncated_svd
from eigengate.recognition import factorizing
from eigengate.recognition.calibration import holdout, impostors
from eigengate.recognition.factorizing import Factorized, Plan
from eigengate.recognition.learning import Learning
from eigengate.recognition.pixels.centroids import Centroids
from eigengate.recognition.pixels.correlation import Correlation
from eigengate.recognition.pixels.subspace import Eigenfaces, Parts
from eigengate.recognition.sample import Sample
from eigengate.recognition.scoring.projection import HIGHEST_RANK
from eigengate.recognition.scoring.recognizer import Factors
from eigengate.recognition.settings import Method

# A subspace is costly to fit, and folds of this many faces give scores enough.
_CALIBRATION_FACES = 210


def learn(sample: Sample, plan: Plan) -> Learning:
    centroids = None
    if plan.settings.method is Method.METRIC:
        centroids = Centroids.fit(sample, plan.settings.rank or HIGHEST_RANK)
        strengths, probes = centroids.view.strengths, centroids.probes
        done = factorizing.under_metric(sample.features, lambda x: probes(x).coding, strengths)
    else:
        done = _factorized(sample, plan)
    if sample.people < holdout.FEWEST_PEOPLE or not (rank := len(done.factors.strengths)):
        return Learning(Correlation(), done, impostors.CORRELATION, [], sample.people)
    if centroids:
        folds = holdout.folds(sample, lambda known: Centroids.fit(known, rank))
        return Learning(centroids, done, None, folds, sample.people)

    sample, again = sample.at_most(_CALIBRATION_FACES), plan.for_folds(done)
    folds = holdout.folds(sample, lambda known: _subspace(_factorized(known, again).factors, plan))
    # The thesis's ε1 lies far beyond where held-out people do.
    far = np.concatenate([fold.impostors.remoteness for fold in folds])
    recognizer = _subspace(done.factors, plan, float(far.mean() + 3 * max(far.std(), 0.3)))
    return Learning(recognizer, done, None, folds, sample.people)


def _factorized(sample: Sample, plan: Plan) -> Factorized:
    return factorizing.of(sample.features.astype(np.float32), sample.people, plan)


def _subspace(factors: Factors, plan: Plan, face_limit: float = math.inf) -> Eigenfaces | Parts:
    if plan.settings.method is Method.SVD:
        return Eigenfaces(factors.mean, factors.basis, face_limit)
    return Parts(factors.mean, np.ascontiguousarray(truncated_svd(factors.basis).Vt), face_limit)
