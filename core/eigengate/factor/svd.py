"""The truncated SVD, from the eigenvectors of the smaller Gram matrix.

For a tall A, AᵀA = V S² Vᵀ and U = A V / S. Squaring halves the digits of the small singular
values, so the Gram matrix is float32 only while the wanted ones stay well above its rounding.
When even the shorter side is long, V is sought in a block Krylov space (Musco and Musco,
"Randomized block Krylov methods for stronger and faster approximate SVD", 2015).
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from eigengate.factor.matrix import (
    Matrix,
    Operand,
    as_operand,
    check_rank,
    double_bands,
    squared_norm,
)
from eigengate.factor.sparse import Sparse

# The smallest eigenvalue, as a share of the largest, that a float32 Gram matrix is trusted with.
_SINGLE_FLOOR = 2e-5
# Up to this many entries, float64 costs too little to be worth avoiding.
_SMALL = 1 << 16
# Beyond this size, the cubic cost of a Gram matrix's eigenvectors outweighs everything else.
_LARGE = 2048
_KRYLOV_BLOCKS, _SPARSE_BLOCKS = 6, 4
_OVERSAMPLING = 10


@dataclass(frozen=True)
class SVDResult:
    """X ≈ (U * s) @ Vt, with U m x k, s falling and positive, Vt k x n and total = |X|_F^2."""

    U: Matrix
    s: Matrix
    Vt: Matrix
    total: float

    @property
    def relative_error(self) -> float:
        """|X - approximation| / |X|. In float32, values under about 0.001 are rounding."""
        kept = float(np.square(self.s, dtype=np.float64).sum())
        return math.sqrt(max(1 - kept / self.total, 0)) if self.total else 0.0


def truncated_svd(X: ArrayLike | Sparse, rank: int | None = None) -> SVDResult:
    """Return the `rank` leading singular triplets of X (m x n), or all of them.

    Directions lost in rounding are dropped, so fewer may come back, and none for a zero matrix.
    The largest entry of each vector on the shorter side is positive. A low rank of a matrix with
    both sides beyond 2,048, or of a sparse one, is found by iteration: the fit is near the best,
    and the last few triplets are approximate.
    """
    X = as_operand(X)
    if rank is not None:
        check_rank(rank, X.shape)
    total = squared_norm(X)
    m, n = X.shape
    if total == 0:
        return SVDResult(
            np.zeros((m, 0), X.dtype), np.zeros(0, X.dtype), np.zeros((0, n), X.dtype), 0.0
        )
    if m >= n:
        return SVDResult(*_tall_svd(X, rank or n, total), total)
    V, s, Ut = _tall_svd(X.T, rank or m, total)
    return SVDResult(Ut.T, s, V.T, total)


def _tall_svd(A: Operand, rank: int, total: float) -> tuple[Matrix, Matrix, Matrix]:
    n, width = A.shape[1], rank + _OVERSAMPLING
    if isinstance(A, Sparse) and n > 2 * _SPARSE_BLOCKS * width:
        # Products are bound by memory, and seven digits are ample for an approximate subspace.
        single = A.in_single(1 / math.sqrt(total))
        Q, AQ = _krylov_space(single, width, _SPARSE_BLOCKS)
        V = (Q @ _leading_eigenpairs(AQ.T @ AQ, rank)[1].T).astype(A.dtype)
        Q = V @ np.linalg.inv(np.linalg.cholesky(V.T @ V)).T
        U, s, Vt = _gram_svd(A @ Q, rank, total)
        Vt = Vt @ Q.T
    elif n > max(_LARGE, 2 * _KRYLOV_BLOCKS * width):
        Q, AQ = _krylov_space(A, width, _KRYLOV_BLOCKS)
        U, s, Vt = _gram_svd(AQ, rank, total)
        Vt = Vt @ Q.T
    else:
        U, s, Vt = _gram_svd(A, rank, total)
    signs = np.sign(Vt[np.arange(len(s)), np.abs(Vt).argmax(axis=1)])
    U *= signs
    return U, s, Vt * signs[:, None]


def _krylov_space(A: Operand, width: int, blocks: int) -> tuple[Matrix, Matrix]:
    """An orthonormal basis Q of the powers of AᵀA applied to a random block, and AQ."""
    mix = np.random.default_rng(0).random((len(A), width), np.float32).astype(A.dtype) - 0.5
    images: list[Matrix] = [mix]
    Qt, held = np.empty((blocks * width, A.shape[1]), A.dtype), 0
    for _ in range(blocks):
        block = _orthonormal_beside(Qt[:held], A.T @ images[-1])
        Qt[held : (held := held + block.shape[1])] = block.T
        if not block.size:  # A has no rank left.
            break
        images.append(A @ block)
    return Qt[:held].T, np.hstack(images[1:])


def _orthonormal_beside(Qt: Matrix, B: Matrix) -> Matrix:
    """Orthonormal columns for what B adds to the rows of Qt, short of what is lost in rounding.

    Two passes of Gram-Schmidt and a small eigenproblem take a tenth of the time of a QR.
    """
    B = B / max(B.max(), -B.min(), np.finfo(B.dtype).tiny)
    for _ in range(2):
        along = Qt @ B
        B -= Qt.T @ along
        squares, vectors = np.linalg.eigh(B.T @ B)
        kept = squares > np.finfo(B.dtype).eps * max(
            squares.max(initial=0), np.square(along).max(initial=0) ** 0.5
        )
        B = B @ (vectors[:, kept] / np.sqrt(squares[kept]))
    return B


def _gram_svd(A: Operand, rank: int, total: float) -> tuple[Matrix, Matrix, Matrix]:
    m, n = A.shape
    is_single = A.dtype == np.float32 and m * n > _SMALL and rank < n and 1e-20 < total < 1e30
    if is_single and not isinstance(A, Sparse):
        squares, Vt = _leading_eigenpairs(A.T @ A, rank)
        if squares[-1] > _SINGLE_FLOOR * squares[0]:
            s = np.sqrt(squares)
            return ((Vt / s[:, None]) @ A.T).T, s, Vt

    gram = np.zeros((n, n))
    for _, band in double_bands(A):
        gram += band.T @ band
    squares, Vt = _leading_eigenpairs(gram, rank)
    # Rounding comes from the Gram matrix, and from the entries of A themselves.
    noise = m * max(float(np.finfo(np.float64).eps), float(np.finfo(A.dtype).eps) ** 2)
    kept = squares > noise * squares[0]
    s, Vt = np.sqrt(squares[kept]), Vt[kept]
    to_left = Vt / s[:, None]
    Ut = np.empty((len(s), m), A.dtype)
    for rows, band in double_bands(A):
        Ut[:, rows] = to_left @ band.T
    return Ut.T, s.astype(A.dtype), Vt.astype(A.dtype)


def _leading_eigenpairs(gram: Matrix, count: int) -> tuple[Matrix, Matrix]:
    """The largest eigenvalues, falling, and their eigenvectors as rows."""
    # SciPy is quicker on one thread, but on several its own BLAS pool competes with that of NumPy.
    values, vectors = np.linalg.eigh(gram)
    return values[::-1][:count], np.ascontiguousarray(vectors.T[::-1][:count])
