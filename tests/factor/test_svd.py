import numpy as np
import pytest
from numpy.testing import assert_allclose

from eigengate.factor.errors import FactorError
from eigengate.factor.svd import truncated_svd


def decaying(m, n, dtype=np.float32, power=1.0):
    rng = np.random.default_rng(0)
    k = min(m, n, 200)
    left = rng.standard_normal((m, k)) / np.arange(1, k + 1) ** power
    return (left @ rng.standard_normal((k, n))).astype(dtype)


def test_the_example_of_the_thesis():
    assert_allclose(truncated_svd([[3, 10, 7], [4, 2, 1]]).s, [12.9740, 3.2674], atol=1e-4)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("shape", [(60, 40), (40, 60), (1500, 90), (90, 1500)])
@pytest.mark.parametrize("power", [1, 3])
def test_it_agrees_with_lapack(shape, dtype, power):
    X = decaying(*shape, dtype, power)
    svd = truncated_svd(X, 12)
    U, s, Vt = np.linalg.svd(X.astype(float), full_matrices=False)
    assert svd.U.dtype == svd.s.dtype == svd.Vt.dtype == dtype
    assert_allclose(svd.s, s[:12], rtol=1e-4)
    assert_allclose(svd.U.T @ svd.U, np.eye(12), atol=1e-4)
    assert_allclose(svd.U * svd.s @ svd.Vt, U[:, :12] * s[:12] @ Vt[:12], atol=1e-3)
    assert svd.relative_error == pytest.approx(np.linalg.norm(s[12:]) / np.linalg.norm(s), abs=1e-3)


def test_a_large_matrix_gets_its_leading_triplets():
    X = decaying(2200, 2100)
    svd = truncated_svd(X, 10)
    basis = np.linalg.qr(X[:, :300].astype(float))[0]
    assert_allclose(svd.s, np.linalg.svd(basis.T @ X, compute_uv=False)[:10], rtol=1e-4)
    assert_allclose(X @ svd.Vt.T, svd.U * svd.s, atol=1e-2)
    assert len(truncated_svd(np.ones_like(X), 10).s) == 1


@pytest.mark.parametrize("rank", [None, 20])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_duplicates_and_centring_add_no_direction(rank, dtype):
    X = np.tile(np.random.default_rng(0).random((5000, 5)).astype(dtype), 6)
    assert len(truncated_svd(X, rank).s) == 5
    assert len(truncated_svd(X - X.mean(axis=1, keepdims=True), rank).s) == 4


def test_a_zero_matrix_has_no_triplets():
    svd = truncated_svd(np.zeros((5, 3)), 2)
    assert (svd.U.shape, svd.Vt.shape, svd.relative_error) == ((5, 0), (0, 3), 0)


def test_signs_do_not_depend_on_layout_or_precision():
    X = decaying(1500, 90)
    assert_allclose(truncated_svd(X, 5).U, truncated_svd(X.astype(float, "F"), 5).U, atol=1e-4)


@pytest.mark.parametrize(
    ("X", "rank", "reason"),
    [
        (np.ones((4, 3)), 4, "RANK_TOO_LARGE"),
        (np.ones((4, 3)), 0, "RANK_TOO_SMALL"),
        (np.ones(4), 1, "NOT_A_MATRIX"),
        ([[1, np.nan]], 1, "NOT_FINITE"),
    ],
)
def test_bad_input_is_named(X, rank, reason):
    with pytest.raises(FactorError) as caught:
        truncated_svd(X, rank)
    assert caught.value.reason == reason
