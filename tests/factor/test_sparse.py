"""Sparse input gives what its dense form does, and is never made dense."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from eigengate.factor import NMF, SVD, FactorError, MetricSVD, nmf


def topics(documents, words, count=6, length=30):
    """Counts of words, each document's mostly from one of a few vocabularies."""
    rng = np.random.default_rng(0)
    rows = np.repeat(np.arange(documents), length)
    columns = (rows % count * (words // count) + rng.zipf(1.4, len(rows))) % words
    return sparse.coo_array((np.ones(len(rows)), (rows, columns)), (documents, words))


@pytest.mark.parametrize("shape", [(60, 40), (900, 400), (400, 900)])
@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.int64])
@pytest.mark.parametrize("model", [SVD(6), SVD(5, center=True), NMF(6)], ids=repr)
def test_it_is_fitted_as_its_dense_form_is(model, dtype, shape):
    X = topics(*shape).astype(dtype)
    errors, shares = [], []
    for given in (X.toarray(), X, sparse.csc_matrix(X)):
        codings = model.fit_transform(given)
        np.testing.assert_allclose(model.transform(given), codings, atol=2e-3)
        assert codings.dtype == (np.float32 if dtype == np.float32 else np.float64)
        errors.append(np.linalg.norm(X.toarray() - model.inverse_transform(codings)))
        assert getattr(model, "reconstruction_err_", errors[-1]) == pytest.approx(errors[-1], 1e-4)
        shares.append(np.sum(getattr(model, "explained_variance_ratio_", 1)))
    assert errors == pytest.approx([errors[0]] * 3, rel=2e-3)
    assert shares == pytest.approx([shares[0]] * 3, rel=2e-3)


@pytest.mark.parametrize("model", [SVD(6), SVD(6, center=True), NMF(6)], ids=repr)
def test_it_is_not_made_dense(model):
    X = topics(20_000, 20_000).tocsr()
    tracemalloc.start()
    model.fit(X).transform(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * 20_000**2 / 30


@pytest.mark.parametrize("scale", [1e-30, 1, 1e30])
def test_a_rank_beyond_the_matrix_s_is_padded_at_any_scale(scale):
    X = sparse.diags_array(np.r_[3.0, 2, 1, np.zeros(497)] * scale)
    assert SVD(5).fit(X).singular_values_ / scale == pytest.approx([3, 2, 1, 0, 0], abs=1e-6)
    assert not SVD(5).fit_transform(0 * X).any() and not NMF(5).fit_transform(0 * X).any()


@pytest.mark.parametrize("solver", ["hals", "mu", "als", "inexact_als"])
def test_every_solver_takes_it(solver):
    X = topics(300, 200)
    fits = [nmf(given, 6, solver=solver) for given in (X, X.toarray())]
    assert fits[0].relative_error == pytest.approx(fits[1].relative_error, rel=0.02)


def test_bad_entries_are_refused():
    for entry, reason in (-1, "NEGATIVE_VALUES"), (np.nan, "NOT_FINITE"), (1j, "NOT_A_MATRIX"):
        with pytest.raises(FactorError) as caught:
            NMF(1).fit(sparse.csr_array([[entry, 0], [0, 1]]))
        assert caught.value.reason == reason


def test_a_missing_value_of_pandas_is_named():
    frame = pd.DataFrame({"a": [1, None, 3], "b": [1.5, 2, 3]}).convert_dtypes()
    with pytest.raises(FactorError, match=r"pd\.NA"):
        SVD(1).fit(frame)
    with pytest.raises(FactorError, match="missing values in y"):
        MetricSVD().fit(np.eye(3), pd.Series(["a", pd.NA, "b"], dtype="string"))
