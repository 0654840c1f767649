import numpy as np
import pytest
import scipy.linalg

from eigengate.factor.metric import metric_svd, shrunk_scatter
from eigengate.factor.rank import optimal_rank


def dense(metric, size):
    return metric.power(np.eye(size), 1)


@pytest.mark.parametrize(("size", "deviations"), [(30, 200), (60, 8), (40, 0)])
def test_it_solves_the_generalized_problem_as_scipy_does(size, deviations):
    rng = np.random.default_rng(0)
    D = rng.normal(size=(size, deviations)) * np.linspace(3, 0.3, size)[:, None]
    X = rng.normal(size=(size, 12))
    metric = shrunk_scatter(D, deviations, prior=5, max_rank=100)
    A, M = X @ X.T, dense(metric, size)

    found = metric_svd(X, metric, 6)
    values, vectors = scipy.linalg.eigh(A, M)
    np.testing.assert_allclose(found.s**2, values[::-1][:6], rtol=1e-8)
    np.testing.assert_allclose(A @ found.V, M @ found.V * found.s**2, atol=1e-8)
    np.testing.assert_allclose(found.V.T @ M @ found.V, np.eye(6), atol=1e-9)
    np.testing.assert_allclose(abs(found.V.T @ M @ vectors[:, ::-1][:, :6]), np.eye(6), atol=1e-7)


def test_the_metric_is_the_scatter_plus_a_multiple_of_the_identity():
    D = np.random.default_rng(1).normal(size=(50, 10))
    excess = dense(shrunk_scatter(D, 10, prior=5, max_rank=100), 50) - np.eye(50)
    np.testing.assert_allclose(excess / excess.trace(), D @ D.T / (D**2).sum(), atol=1e-10)


def test_it_discounts_what_varies_within_a_person():
    rng = np.random.default_rng(2)
    noisy = np.array([5.0, 0.1, 0.1])[:, None]
    X = np.array([3.0, 1, 0.1])[:, None] * rng.normal(size=(3, 100))
    metric = shrunk_scatter(noisy * rng.normal(size=(3, 2000)), 2000, prior=5, max_rank=3)
    assert abs(metric_svd(X, metric, 1).V).argmax() == 1


@pytest.mark.parametrize("noise", [0, 0.01, 1])
@pytest.mark.parametrize("shape", [(80, 600), (600, 80), (150, 150)])
def test_the_chosen_rank_is_the_planted_one(shape, noise):
    rng = np.random.default_rng(3)
    X = rng.normal(size=(shape[0], 7)) @ rng.normal(size=(7, shape[1]))
    assert optimal_rank((X + noise * rng.normal(size=shape)).astype(np.float32)) == 7


def test_noise_alone_gets_the_lowest_rank():
    assert optimal_rank(np.random.default_rng(4).normal(size=(50, 300))) == 1
    assert optimal_rank(np.zeros((1, 9))) == 1


def test_no_samples_have_no_solutions():
    nobody = np.zeros((7, 0), np.float32)
    assert metric_svd(nobody, shrunk_scatter(nobody, 0, prior=5, max_rank=3)).V.shape == (7, 0)
