"""The factorizations as scikit-learn transformers. Samples are rows, and k is `n_components`."""

import math
import warnings
from dataclasses import KW_ONLY, dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from eigengate.factor.errors import FactorError
from eigengate.factor.matrix import (
    Matrix,
    Operand,
    check_non_negative,
    check_present,
    squared_error,
    squared_norm,
)
from eigengate.factor.metric import metric_svd, shrunk_scatter
from eigengate.factor.nmf import Stop, nmf
from eigengate.factor.nnls import nnls
from eigengate.factor.sparse import Sparse
from eigengate.factor.svd import truncated_svd
from eigengate.factor.transformer import Transformer


@dataclass(eq=False)
class SVD(Transformer):
    """The truncated SVD, X ≈ codings @ components_. With `center`, it is PCA.

    Fitted: components_ (k, n_features), orthonormal, but zero beyond the rank of X;
    singular_values_, explained_variance_ and explained_variance_ratio_ (k,); mean_ (n_features,),
    zero without `center`.
    """

    _: KW_ONLY
    center: bool = False

    def _fit(self, X: Operand, y: ArrayLike | None) -> Matrix:
        rank, mean = self.n_components or min(X.shape), _mean(X)
        svd = truncated_svd(X - mean if self.center else X, rank)
        self.mean_ = mean if self.center else np.zeros_like(mean)
        self.components_, self.singular_values_ = _padded(svd.Vt, rank), _padded(svd.s, rank)
        codings = _padded((svd.U * svd.s).T, rank).T
        variance = codings.var(axis=0, dtype=np.float64)
        total = (svd.total if self.center else squared_norm(X - mean)) / len(X)
        # scikit-learn's PCA divides by n - 1, and its TruncatedSVD by n.
        correction = len(X) / max(len(X) - 1, 1) if self.center else 1
        self.explained_variance_ = (variance * correction).astype(X.dtype)
        self.explained_variance_ratio_ = (variance / (total or 1)).astype(X.dtype)
        return codings

    def _encode(self, X: Operand) -> Matrix:
        return (X - self.mean_ if self.mean_.any() else X) @ self.components_.T

    def _decode(self, codings: Matrix) -> Matrix:
        return codings @ self.components_ + self.mean_


@dataclass(eq=False)
class NMF(Transformer):
    """X ≈ codings @ components_, both non-negative. Codings are exact least squares solutions.

    `solver`, `tol` and `max_iter` are the solver, tolerance and max_iterations of `nmf`.
    Fitted: components_ (k, n_features), each of length 1; reconstruction_err_, the Frobenius norm
    of the residual; n_iter_; stop_.
    """

    _: KW_ONLY
    solver: str = "hals"
    tol: float = 0.05
    max_iter: int = 500

    _needs_non_negative: ClassVar[bool] = True

    def _fit(self, X: Operand, y: ArrayLike | None) -> Matrix:
        rank = self.n_components or min(X.shape)
        fit = nmf(X.T, rank, solver=self.solver, tolerance=self.tol, max_iterations=self.max_iter)
        if fit.stop is Stop.MAX_ITERATIONS and self.tol > 0:
            message = f"NMF did not converge in {self.max_iter} iterations; raise max_iter or tol"
            warnings.warn(message, RuntimeWarning, stacklevel=4)
        # The solver leaves each component at any scale, which would distort distances of codings.
        lengths = np.linalg.norm(fit.W, axis=0)
        self.components_: Matrix = np.ascontiguousarray((fit.W / np.where(lengths, lengths, 1)).T)
        self.n_iter_, self.stop_ = fit.iterations, fit.stop
        # Coded again, so that a classifier is trained on what `transform` will give it.
        codings = self._encode(X, fit.H)
        self.reconstruction_err_ = math.sqrt(squared_error(X, codings, self.components_))
        return codings

    def _encode(self, X: Operand, guess: Matrix | None = None) -> Matrix:
        check_non_negative("X", X)
        H = self.components_
        return nnls(H @ H.T, H @ X.T, guess).T

    def _decode(self, codings: Matrix) -> Matrix:
        return codings @ self.components_


@dataclass(eq=False)
class MetricSVD(Transformer):
    """The SVD of centred X under M, its scatter within classes: a regularized form of LDA.

    M keeps `metric_rank` directions, and is shrunk toward the identity as if by `prior` more
    samples. By default k is one less than the number of classes.
    Fitted: components_ (k, n_features), orthonormal under M; mixing_ (n_features, k), which is
    M @ components_.T and rebuilds samples; singular_values_ (k,); mean_; classes_.
    """

    _: KW_ONLY
    prior: float = 5.0
    metric_rank: int = 256

    _needs_labels: ClassVar[bool] = True
    _takes_sparse: ClassVar[bool] = False

    def _fit(self, X: Matrix, y: ArrayLike | None) -> Matrix:
        classes, labels = np.unique(_labels(y, len(X)), return_inverse=True)
        mean = _mean(X)
        centred = X - mean
        deviations = np.empty_like(centred)
        for rows in np.split(labels.argsort(), np.bincount(labels).cumsum()[:-1]):
            deviations[rows] = centred[rows] - _mean(centred[rows])
        freedom = len(X) - len(classes)
        metric = shrunk_scatter(deviations.T, freedom, prior=self.prior, max_rank=self.metric_rank)
        rank = self.n_components or min(max(len(classes) - 1, 1), X.shape[1])
        svd = metric_svd(centred.T, metric, rank)
        self.classes_, self.mean_ = classes, mean
        self.components_, self.singular_values_ = _padded(svd.V.T, rank), _padded(svd.s, rank)
        self.mixing_ = metric.power(_padded(svd.U.T, rank).T, 0.5)
        return centred @ self.components_.T

    def _encode(self, X: Matrix) -> Matrix:
        return (X - self.mean_) @ self.components_.T

    def _decode(self, codings: Matrix) -> Matrix:
        return codings @ self.mixing_.T + self.mean_


def _mean(X: Operand) -> Matrix:
    if isinstance(X, Sparse):
        return np.asarray((np.ones((1, len(X))) @ X)[0] / len(X), X.dtype)
    return np.asarray(X.mean(axis=0, dtype=np.float64), X.dtype)


def _padded(rows: Matrix, count: int) -> Matrix:
    """With zero rows for directions that X lacks, so that every fold's codings are equally wide."""
    return np.concatenate([rows, np.zeros((count - len(rows), *rows.shape[1:]), rows.dtype)])


def _labels(y: ArrayLike | None, count: int) -> NDArray[np.generic]:
    labels = np.asarray(y)
    if labels.shape not in ((count,), (count, 1)):
        actual = "None" if y is None else f"shape {labels.shape}"
        message = f"y should be a 1d array of {count} labels, one for each row of X, got {actual}"
        raise FactorError("SHAPE_MISMATCH", message)
    if labels.dtype.kind == "O":
        check_present(labels, "y")
    if labels.dtype.kind == "f" and len(odd := labels[labels != labels.round()]):
        raise FactorError("NOT_LABELS", f"expected y to hold class labels, got {odd[0]}")
    return labels.ravel()
