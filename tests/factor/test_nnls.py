import numpy as np
import pytest
import scipy.optimize

from eigengate.factor.errors import FactorError
from eigengate.factor.nnls import nnls


@pytest.mark.parametrize("k", [1, 7, 40])
def test_it_agrees_with_scipy(k):
    rng = np.random.default_rng(k)
    W, X = rng.random((60, k)) * np.logspace(-2, 2, k), rng.random((60, 25)) - 0.3
    expected = np.transpose([scipy.optimize.nnls(W, x)[0] for x in X.T])
    np.testing.assert_allclose(nnls(W.T @ W, W.T @ X), expected, atol=1e-8)
    np.testing.assert_allclose(nnls(W.T @ W, W.T @ X[:, 0]), expected[:, 0], atol=1e-8)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("rows", [6, 50])
def test_dependent_and_zero_columns_still_give_the_least_residual(dtype, rows):
    rng = np.random.default_rng(0)
    W, X = rng.random((rows, 12)).astype(dtype), rng.random((rows, 40)).astype(dtype)
    W[:, 1], W[:, 2], W[:, 3] = W[:, 0], 0, W[:, 4] + W[:, 5]
    H = nnls(W.T @ W, W.T @ X)
    assert H.dtype == dtype and H.min() >= 0
    least = [scipy.optimize.nnls(W, x)[1] for x in X.T]
    np.testing.assert_allclose(np.linalg.norm(X - W @ H, axis=0), least, atol=1e-4)


def test_zero_gives_zero():
    assert not nnls(np.zeros((3, 3)), np.zeros((3, 2))).any()
    assert not nnls(np.eye(3), np.zeros((3, 2))).any()


def test_mismatched_shapes_are_refused():
    with pytest.raises(FactorError, match="shape"):
        nnls(np.eye(3), np.ones((4, 2)))
    with pytest.raises(FactorError, match="guess"):
        nnls(np.eye(3), np.ones((3, 2)), np.ones((2, 3)))


@pytest.mark.parametrize("rows", [31, 90])
def test_many_columns_agree_with_scipy_whatever_the_guess(rows):
    rng = np.random.default_rng(0)
    W, X = rng.normal(size=(rows, 30)), rng.normal(size=(rows, 1000))
    W[:, 5] = 0
    expected = np.transpose([scipy.optimize.nnls(W, x)[0] for x in X.T])
    for guess in None, expected, expected == 0:
        np.testing.assert_allclose(nnls(W.T @ W, W.T @ X, guess), expected, atol=1e-7)
