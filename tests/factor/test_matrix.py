"""Every exported function takes its input the same way."""

import subprocess
import sys

import numpy as np
import pytest
import scipy.sparse

from eigengate import factor

rng = np.random.default_rng(0)
LEVELS = (rng.random((30, 4)) @ rng.random((4, 20)) * 60 + rng.random((30, 20)) * 9).round()
METRIC = factor.shrunk_scatter(LEVELS[:, :9], 9, prior=5, max_rank=4)
GRAM = np.eye(30) + 0.1
CALLS = {
    "truncated_svd": lambda X: factor.truncated_svd(X, 3).U,
    "nmf": lambda X: factor.nmf(X, 3).W,
    "random_start": lambda X: factor.random_start(X, 3)[0],
    "nnls": lambda X: factor.nnls(GRAM, X),
    "optimal_rank": factor.optimal_rank,
    "shrunk_scatter": lambda X: factor.shrunk_scatter(X, 9, prior=5, max_rank=4).excess,
    "metric_svd": lambda X: factor.metric_svd(X, METRIC, 3).V,
    "SVD": lambda X: factor.SVD(3).fit(X).transform(X),
    "NMF": lambda X: factor.NMF(3).fit(X).transform(X),
    "MetricSVD": lambda X: factor.MetricSVD(3).fit(X, np.arange(30) % 5).transform(X),
}
each = pytest.mark.parametrize("name", CALLS)


def test_every_exported_function_is_tried():
    assert {name for name in factor.__all__ if name.islower()} <= set(CALLS)


@each
def test_any_kind_of_array_gives_the_answer_of_float64(name):
    frozen = LEVELS.copy()
    frozen.flags.writeable = False
    kinds = [LEVELS.astype(kind) for kind in ("u1", "i8", "f2", ">f8", object)]
    for X in *kinds, LEVELS > 60, LEVELS.astype(int).tolist(), np.asfortranarray(LEVELS), frozen:
        expected = CALLS[name](np.array(X, np.float64, order="C"))
        np.testing.assert_allclose(CALLS[name](X), expected, rtol=1e-7, atol=1e-9)


@each
@pytest.mark.parametrize(
    ("X", "words"),
    [
        (np.where(LEVELS > 99, np.nan, LEVELS), "expected finite values, got NaN"),
        (np.where(LEVELS > 99, np.inf, LEVELS), "expected finite values"),
        (np.ma.masked_greater(LEVELS, 99), "got masked"),
        (LEVELS[..., None], r"got shape \(30, 20, 1\)"),
        (LEVELS + 1j, "got complex128"),
        ([[1, 2], [3]], "got uneven rows"),
        ([["a"]], "dtype <U1"),
        (np.zeros((0, 3)), r"\(0, 3\)"),
    ],
)
def test_a_refusal_says_what_it_got(name, X, words):
    with pytest.raises(factor.FactorError, match=words):
        CALLS[name](X)


def test_what_needs_a_dense_matrix_says_so():
    with pytest.raises(factor.FactorError, match=r"dense matrix.* got a sparse csr_array"):
        factor.MetricSVD().fit(scipy.sparse.csr_array(LEVELS), np.arange(len(LEVELS)) % 3)


def test_the_import_is_light():
    heavy = "{'sklearn', 'scipy.linalg', 'scipy.sparse', 'PIL', 'grpc'}"
    code = f"import sys, eigengate.factor; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
