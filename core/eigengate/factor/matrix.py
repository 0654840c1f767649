"""Checks and arithmetic that the factorizations share."""

import sys
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from eigengate.factor.errors import FactorError
from eigengate.factor.sparse import Sparse

Matrix = NDArray[np.floating[Any]]
Operand = Matrix | Sparse

_BAND = 1024


def as_operand(values: Any, *, may_be_empty: bool = False) -> Operand:
    """As `as_matrix`, but a sparse matrix stays sparse."""
    if isinstance(values, Sparse):
        return values
    if not hasattr(values, "nnz"):
        return as_matrix(values, may_be_empty=may_be_empty)
    corner = np.zeros(np.minimum(values.shape, 1), values.dtype)
    return Sparse.of(values, as_matrix(corner, may_be_empty=may_be_empty).dtype.type)


def as_matrix(
    values: ArrayLike, name: str = "X", *, may_be_empty: bool = False, may_be_vector: bool = False
) -> Matrix:
    """Every input's way in: float32 stays, and anything else becomes float64.

    It copies only to convert. scikit-learn's estimator checks look for some of these words.
    """
    if hasattr(values, "nnz"):
        raise _no_matrix(name, f"a sparse {type(values).__name__}. Pass {name}.toarray()")
    if hasattr(values, "filled") and np.ma.is_masked(values):
        raise _no_matrix(name, f"masked entries. Pass {name}.filled(value)")
    try:
        X = np.asarray(values)
        if X.dtype.kind == "O" and X.ndim:
            check_present(X, name)
            X = X.astype(np.float64)
    except FactorError:
        raise
    except ValueError as error:
        raise _no_matrix(name, f"uneven rows or text ({error})") from error
    if X.dtype.kind == "c":
        raise _no_matrix(name, f"{X.dtype} values. Complex data not supported")
    if X.dtype.kind not in "biuf":
        raise _no_matrix(name, f"a {type(values).__name__} of dtype {X.dtype}")
    if X.ndim != 2 and not (may_be_vector and X.ndim == 1):
        raise _no_matrix(name, f"shape {X.shape}. Reshape your data to two dimensions")
    if not (X.size or may_be_empty):
        raise FactorError("EMPTY", f"expected at least one entry in {name}, got shape {X.shape}")
    return X if X.dtype == np.float32 else X.astype(np.float64, copy=False)


def _no_matrix(name: str, actual: str) -> FactorError:
    message = f"expected {name} to be a dense matrix of real numbers, got {actual}"
    return FactorError("NOT_A_MATRIX", message)


def check_rank(rank: int, shape: tuple[int, ...], name: str = "the rank") -> None:
    if isinstance(rank, bool) or not isinstance(rank, int | np.integer):
        raise FactorError("RANK_NOT_AN_INTEGER", f"{name} must be an integer, got {rank!r}")
    if rank < 1:
        raise FactorError("RANK_TOO_SMALL", f"{name} must be at least 1, got {rank}")
    if rank > min(shape):
        raise FactorError(
            "RANK_TOO_LARGE",
            f"a {shape[0]} x {shape[1]} matrix allows a rank of at most {min(shape)}, got {rank}",
        )


def check_present(values: NDArray[Any], name: str) -> None:
    """pandas has missing values of its own, which are no numbers."""
    if (pandas := sys.modules.get("pandas")) and pandas.isna(values).any():
        message = f"expected no missing values in {name}, got NaN or pd.NA. Fill or drop them"
        raise FactorError("NOT_FINITE", message)


def _entries(values: Any) -> Any:
    return values.entries if isinstance(values, Sparse) else values


def check_finite(values: ArrayLike | Sparse) -> None:
    if not np.isfinite(_entries(values)).all():
        raise FactorError("NOT_FINITE", "expected finite values, got NaN, infinity or an overflow")


def check_non_negative(name: str, values: Operand) -> None:
    if (least := _entries(values).min(initial=0)) < 0:
        raise FactorError(
            "NEGATIVE_VALUES",
            f"Negative values in data: expected {name} to be at least 0, got {least:g}",
        )


def inner(A: Matrix, B: Matrix) -> float:
    """The sum of A * B. Rows are added in float64, as one long float32 sum drifts."""
    if A.flags.f_contiguous:
        A, B = A.T, B.T
    return float(np.vecdot(A, B).sum(dtype=np.float64))


def squared_norm(X: Operand) -> float:
    """|X|_F^2 of an input, which is refused unless that is finite."""
    with np.errstate(over="ignore", invalid="ignore"):
        total = X.squared_norm() if isinstance(X, Sparse) else inner(X, X)
    check_finite(total)
    return total


def unit_gram(gram: Matrix) -> tuple[Matrix, Matrix]:
    """AᵀA in float64 once A's non-zero columns have unit length, and what multiplies each."""
    norms = np.sqrt(gram.diagonal(), dtype=np.float64)
    scale = np.divide(1, norms, out=np.zeros_like(norms), where=norms > 0)
    return gram * scale * scale[:, None], scale


def squared_error(X: Operand, W: Matrix, H: Matrix) -> float:
    """|X - WH|_F^2, without the cancellation of float32."""
    if isinstance(X, Sparse):
        W, H = W.astype(np.float64), H.astype(np.float64)
        return max(squared_norm(X) + inner(W.T @ W @ H - 2 * (W.T @ X), H), 0)
    residuals = (band - W[rows] @ H for rows, band in double_bands(X))
    return sum(inner(residual, residual) for residual in residuals)


def double_bands(A: Operand) -> Iterator[tuple[slice, Matrix]]:
    """The rows of A in float64, a band at a time, so that the whole is never copied."""
    for first in range(0, len(A), _BAND):
        rows = slice(first, first + _BAND)
        yield rows, A[rows].astype(np.float64, copy=False)
