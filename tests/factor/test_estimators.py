import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.datasets import load_digits
from sklearn.decomposition import PCA, TruncatedSVD
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from eigengate.factor import NMF, SVD, FactorError, MetricSVD, NotFittedError

X, y = (part[:300] for part in load_digits(return_X_y=True))
each = pytest.mark.parametrize("kind", [SVD, NMF, MetricSVD])


@pytest.mark.filterwarnings("ignore:.*(BaseEstimator|Skipping check|did not converge)")
@pytest.mark.parametrize("estimator", [SVD(), SVD(center=True), NMF(), MetricSVD()], ids=repr)
def test_scikit_learns_own_checks_pass(estimator):
    results = check_estimator(estimator, on_fail=None)
    assert len(results) > 40
    assert {x["check_name"]: x["exception"] for x in results if x["status"] == "failed"} == {}


@each
def test_a_grid_search_tunes_it_and_the_winner_pickles(kind):
    pipeline = Pipeline([("code", kind()), ("vote", KNeighborsClassifier(1))])
    search = GridSearchCV(pipeline, {"code__n_components": np.array([1, 12])}, cv=2).fit(X, y)
    assert search.best_params_ == {"code__n_components": 12}
    assert search.best_score_ > 0.75
    copy = pickle.loads(pickle.dumps(search.best_estimator_))
    assert (copy.predict(X) == search.predict(X)).all()
    with pytest.raises(NotFittedError):
        clone(copy["code"]).transform(X)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [(SVD(5), TruncatedSVD(5, algorithm="arpack")), (SVD(5, center=True), PCA(5))],
)
def test_the_svd_agrees_with_scikit_learn(ours, theirs):
    rebuilt = [one.inverse_transform(one.fit_transform(X)) for one in (ours, theirs)]
    np.testing.assert_allclose(*rebuilt, atol=1e-6)
    for name in "singular_values_", "explained_variance_", "explained_variance_ratio_":
        np.testing.assert_allclose(getattr(ours, name), getattr(theirs, name))


def test_nmf_reports_the_error_of_its_codings_and_warns_if_cut_short():
    model = NMF(8)
    codings = model.fit_transform(X)
    assert min(codings.min(), model.components_.min()) >= 0
    np.testing.assert_allclose(np.linalg.norm(model.components_, axis=1), 1)
    error = np.linalg.norm(X - model.inverse_transform(codings))
    assert model.reconstruction_err_ == pytest.approx(error)
    with pytest.warns(RuntimeWarning, match="max_iter"):
        NMF(8, max_iter=2).fit(X)


def test_the_metric_ignores_what_varies_within_a_class():
    rng = np.random.default_rng(0)
    labels = np.array(["ada", "grace"] * 50)
    samples = rng.normal(size=(100, 3)) * [30, 1, 1] + np.outer(labels == "ada", [0, 8, 0])
    plain, metric = (
        cross_val_score(make_pipeline(one, KNeighborsClassifier()), samples, labels).mean()
        for one in (SVD(1, center=True), MetricSVD(prior=0.1))
    )
    assert plain < 0.7 < 0.95 < metric
    whole = MetricSVD(3).fit(samples, labels)
    np.testing.assert_allclose(whole.inverse_transform(whole.transform(samples)), samples)


@each
@pytest.mark.parametrize("level", [0, 1])
def test_codings_keep_their_width_beyond_the_rank_of_the_data(kind, level):
    flat = np.full((6, 5), level)
    model = kind(3).fit(flat, [0, 0, 0, 1, 1, 1])
    assert model.transform(flat).shape == (6, 3)
    np.testing.assert_allclose(model.inverse_transform(model.transform(flat)), flat, atol=1e-6)


@each
def test_frames_keep_their_index_and_their_order_of_columns(kind):
    frame = pd.DataFrame(X, index=range(7, 307)).add_prefix("pixel")
    pipeline = clone(make_pipeline(kind(2)).set_output(transform="pandas")).fit(frame, y)
    codings = pipeline.transform(frame)
    assert list(codings) == [f"{kind.__name__.lower()}{i}" for i in (0, 1)]
    assert codings.index.equals(frame.index)
    with pytest.raises(FactorError, match="expected the columns"):
        pipeline.transform(frame.iloc[:, ::-1])


@pytest.mark.parametrize(
    ("estimator", "labels", "words"),
    [
        (SVD(0.95), None, "n_components must be an integer, got 0.95"),
        (NMF(0), None, "at least 1, got 0"),
        (SVD(65), None, "at most 64, got 65"),
        (NMF(2, solver="cd"), None, "among hals.* got 'cd'"),
        (MetricSVD(), None, "300 labels.* got None"),
        (MetricSVD(), y[1:], r"300 labels.* got shape \(299,\)"),
        (MetricSVD(), y + 0.5, "class labels, got 0.5"),
        (MetricSVD(prior=0), y, "above 0, got 0"),
    ],
)
def test_a_bad_parameter_is_named(estimator, labels, words):
    with pytest.raises(FactorError, match=words):
        estimator.fit(X, labels)
