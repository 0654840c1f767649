"""What scikit-learn asks of a transformer ("Developing scikit-learn estimators" in its docs).

Its estimator checks look for some of the words in these errors.
"""

import dataclasses
import importlib
import sys
from abc import ABC, abstractmethod
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from eigengate.factor.errors import FactorError, NotFittedError
from eigengate.factor.matrix import Matrix, Operand, as_matrix, as_operand, check_finite, check_rank


# The fields of a subclass are its parameters. Estimators compare and hash by identity.
@dataclasses.dataclass(eq=False)
class Transformer(ABC):
    """Codes each row of X (n_samples x n_features) as `n_components` numbers."""

    n_components: int | None = None

    _needs_labels: ClassVar[bool] = False
    _needs_non_negative: ClassVar[bool] = False
    _takes_sparse: ClassVar[bool] = True

    @abstractmethod
    def _fit(self, X: Any, y: ArrayLike | None) -> Matrix:
        """Set the fitted attributes, and return the codings of X."""

    @abstractmethod
    def _encode(self, X: Any) -> Matrix: ...

    @abstractmethod
    def _decode(self, codings: Matrix) -> Matrix: ...

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        """Learn the components of X, which has one sample a row."""
        self._learn(X, y)
        return self

    def fit_transform(self, X: ArrayLike, y: ArrayLike | None = None) -> Any:
        """`fit`, then the codings of X."""
        return self._framed(self._learn(X, y), X)

    def transform(self, X: ArrayLike) -> Any:
        """The codings of X, n_samples x n_components, as an array unless `set_output` says so."""
        self._check_fitted()
        self._check_names(_column_names(X))
        return self._framed(self._encode(self._rows(X, self.n_features_in_)), X)

    def inverse_transform(self, X: ArrayLike) -> Matrix:
        """The samples that the codings X stand for, n_samples x n_features."""
        self._check_fitted()
        return self._decode(self._rows(X, self.n_components_)[:])

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}

    def set_params(self, **params: Any) -> Self:
        if unknown := params.keys() - (known := self.get_params()):
            message = f"expected parameters among {', '.join(known)}, got {', '.join(unknown)}"
            raise FactorError("UNKNOWN_PARAMETER", message)
        vars(self).update(params)
        return self

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> NDArray[np.object_]:
        """Names for the codings' columns, such as nmf0 and nmf1."""
        self._check_fitted()
        self._check_names(None if input_features is None else np.asarray(input_features, object))
        prefix = type(self).__name__.lower()
        return np.array([f"{prefix}{i}" for i in range(self.n_components_)], object)

    def set_output(self, *, transform: str | None = None) -> Self:
        """Return codings as "default" arrays, or as "pandas" or "polars" frames."""
        if transform not in (None, "default", "pandas", "polars"):
            message = f"expected default, pandas or polars, got {transform!r}"
            raise FactorError("UNKNOWN_OUTPUT", message)
        if transform:
            # `clone` copies the attribute of this name.
            self._sklearn_output_config = {"transform": transform}
        return self

    def __sklearn_tags__(self) -> Any:
        # Only scikit-learn calls this, from 1.6 on, so it is loaded already.
        utils = sys.modules["sklearn.utils"]
        return utils.Tags(
            estimator_type=None,
            target_tags=utils.TargetTags(required=self._needs_labels),
            transformer_tags=utils.TransformerTags(preserves_dtype=["float64", "float32"]),
            input_tags=utils.InputTags(
                sparse=self._takes_sparse, positive_only=self._needs_non_negative
            ),
        )

    def _learn(self, X: ArrayLike, y: ArrayLike | None) -> Matrix:
        rows, names = self._samples(X), _column_names(X)
        if self.n_components is not None:
            check_rank(self.n_components, rows.shape, "n_components")
        codings = self._fit(rows, y)
        self.n_features_in_: int = rows.shape[1]
        self.n_components_: int = codings.shape[1]
        vars(self).pop("feature_names_in_", None)
        if names is not None:
            self.feature_names_in_ = names
        return codings

    def _check_fitted(self) -> None:
        if not hasattr(self, "n_components_"):
            raise NotFittedError(f"this {type(self).__name__} is not fitted yet; call fit first")

    def _check_names(self, names: NDArray[np.object_] | None) -> None:
        fitted = getattr(self, "feature_names_in_", None)
        if names is not None and fitted is not None and not np.array_equal(names, fitted):
            raise FactorError("COLUMNS_DIFFER", f"expected the columns {fitted}, got {names}")

    def _rows(self, X: ArrayLike, width: int) -> Operand:
        rows = self._samples(X)
        if rows.shape[1] != width:
            raise FactorError(
                "SHAPE_MISMATCH",
                f"X has {rows.shape[1]} features, but {type(self).__name__} is expecting "
                f"{width} features as input",
            )
        return rows

    def _framed(self, codings: Matrix, X: ArrayLike) -> Any:
        kind = getattr(self, "_sklearn_output_config", {}).get("transform")
        if kind is None and (sklearn := sys.modules.get("sklearn")):
            kind = sklearn.get_config().get("transform_output")
        if kind in (None, "default"):
            return codings
        frame, names = importlib.import_module(kind).DataFrame, list(self.get_feature_names_out())
        if kind == "polars":
            return frame(codings, schema=names, orient="row")
        return frame(codings, getattr(X, "index", None) if isinstance(X, frame) else None, names)

    def _samples(self, X: ArrayLike) -> Operand:
        rows = (as_operand if self._takes_sparse else as_matrix)(X, may_be_empty=True)
        if 0 in rows.shape:
            raise FactorError(
                "EMPTY",
                f"X is empty: it has 0 {'feature' if len(rows) else 'sample'}(s) "
                f"(shape={rows.shape}) while a minimum of 1 is required.",
            )
        check_finite(rows)
        return rows


def _column_names(X: ArrayLike) -> NDArray[np.object_] | None:
    names = list(getattr(X, "columns", ()))
    return np.array(names, object) if names and all(isinstance(x, str) for x in names) else None
