"""Checks and arithmetic that the factorizations share."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from eigengate.factor.errors import FactorError

Matrix = NDArray[np.floating[Any]]

_BAND = 1024


def as_matrix(values: ArrayLike) -> Matrix:
    """Return a float32 matrix, or a float64 one for float64 input, copying only to convert."""
    X = np.asarray(values)
    if X.ndim != 2 or X.dtype.kind not in "biuf":
        raise FactorError(
            "NOT_A_MATRIX", f"expected a real matrix, got {X.dtype} values of shape {X.shape}"
        )
    return X if X.dtype == np.float64 else X.astype(np.float32, copy=False)


def check_rank(rank: int, shape: tuple[int, ...]) -> None:
    if rank < 1:
        raise FactorError("RANK_TOO_SMALL", f"the rank must be at least 1, got {rank}")
    if rank > min(shape):
        raise FactorError(
            "RANK_TOO_LARGE",
            f"a {shape[0]} x {shape[1]} matrix allows a rank of at most {min(shape)}, got {rank}",
        )


def check_finite(values: ArrayLike) -> None:
    if not np.isfinite(values).all():
        raise FactorError("NOT_FINITE", "expected finite values, got NaN, infinity or an overflow")


def check_non_negative(name: str, values: Matrix) -> None:
    if values.min() < 0:
        raise FactorError(
            "NEGATIVE_VALUES", f"expected no negative value in {name}, got {values.min():g}"
        )


def inner(A: Matrix, B: Matrix) -> float:
    """The sum of A * B. Rows are added in float64, as one long float32 sum drifts."""
    if A.flags.f_contiguous:
        A, B = A.T, B.T
    return float(np.vecdot(A, B).sum(dtype=np.float64))


def squared_norm(X: Matrix) -> float:
    """|X|_F^2 of an input, which is refused unless that is finite."""
    with np.errstate(over="ignore", invalid="ignore"):
        total = inner(X, X)
    check_finite(total)
    return total


def unit_gram(gram: Matrix) -> tuple[Matrix, Matrix]:
    """AᵀA in float64 once A's non-zero columns have unit length, and what multiplies each."""
    norms = np.sqrt(gram.diagonal(), dtype=np.float64)
    scale = np.divide(1, norms, out=np.zeros_like(norms), where=norms > 0)
    return gram * scale * scale[:, None], scale


def double_bands(A: Matrix) -> Iterator[tuple[slice, Matrix]]:
    """The rows of A in float64, a band at a time, so that the whole is never copied."""
    for first in range(0, len(A), _BAND):
        rows = slice(first, first + _BAND)
        yield rows, A[rows].astype(np.float64, copy=False)
