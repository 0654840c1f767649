"""A SciPy sparse matrix as the factorizations use one: by its products with dense matrices."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import scipy
from numpy.typing import NDArray

_Dense = NDArray[np.floating[Any]]

# SciPy multiplies on one thread. A band with fewer entries than this does not pay for another.
_ENTRIES_PER_THREAD = 50_000


class _Rows:
    """A CSR matrix in bands, one for each thread."""

    def __init__(self, whole: Any) -> None:
        cores = os.environ.get("OMP_NUM_THREADS", "")
        most = int(cores) if cores.isdecimal() else min(os.cpu_count() or 1, 8)
        threads = max(min(most, whole.nnz // _ENTRIES_PER_THREAD), 1)
        cuts = np.searchsorted(whole.indptr, np.linspace(0, whole.nnz, threads + 1)[1:-1])
        self.whole, self._bands = whole, []
        for first, end in pairwise([0, *cuts, whole.shape[0]]):
            own, starts = slice(*whole.indptr[[first, end]]), whole.indptr[first : end + 1]
            parts = whole.data[own], whole.indices[own], starts - starts[0]
            self._bands.append(scipy.sparse.csr_array(parts, (end - first, whole.shape[1])))

    def times(self, B: _Dense) -> _Dense:
        B, (first, *rest) = np.ascontiguousarray(B), self._bands
        with ThreadPoolExecutor(len(self._bands)) as pool:
            others = pool.map(lambda band: band @ B, rest)
            return np.concatenate([first @ B, *others])


@dataclass(frozen=True)
class Sparse:
    """S - uvᵀ, where `shift` is (u, v) or None. So a centred matrix stays sparse."""

    _rows: _Rows
    _columns: _Rows
    shift: tuple[_Dense, _Dense] | None = None

    __array_ufunc__ = None  # So that NumPy leaves `B @ self` to this class.

    @staticmethod
    def of(values: Any, dtype: type) -> "Sparse":
        rows = scipy.sparse.csr_array(values, dtype=dtype)
        if not rows.has_canonical_format:
            rows = rows.copy()
            rows.sum_duplicates()
        return Sparse(_Rows(rows), _Rows(rows.T.tocsr()))

    @property
    def entries(self) -> _Dense:
        """Those that S stores."""
        return np.asarray(self._rows.whole.data)

    @property
    def shape(self) -> tuple[int, int]:
        return self._rows.whole.shape[0], self._rows.whole.shape[1]

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.entries.dtype

    @property
    def T(self) -> "Sparse":
        return Sparse(self._columns, self._rows, self.shift and (self.shift[1], self.shift[0]))

    def in_single(self, factor: float) -> "Sparse":
        """Times `factor`, in float32."""
        rows, columns = (
            _Rows(type(x)(((x.data * factor).astype(np.float32), x.indices, x.indptr), x.shape))
            for x in (self._rows.whole, self._columns.whole)
        )
        if not self.shift:
            return Sparse(rows, columns)
        u, v = self.shift
        size = float(np.linalg.norm(u)) or 1
        return Sparse(rows, columns, ((u / size).astype("f"), (v * (size * factor)).astype("f")))

    def squared_norm(self) -> float:
        total = float(np.square(self.entries, dtype=np.float64).sum())
        if not self.shift:
            return total
        u, v = (side.astype(np.float64) for side in self.shift)
        return max(total + float(u @ u * (v @ v) - 2 * u @ (self._rows.whole @ v)), 0)

    def __len__(self) -> int:
        return self.shape[0]

    def __sub__(self, row: _Dense) -> "Sparse":
        return Sparse(self._rows, self._columns, (np.ones(len(self), self.dtype), row))

    def __getitem__(self, rows: slice) -> _Dense:
        band: _Dense = self._rows.whole[rows].toarray()
        return band - np.outer(self.shift[0][rows], self.shift[1]) if self.shift else band

    def __matmul__(self, B: _Dense) -> _Dense:
        product = self._rows.times(B)
        if self.shift:
            product -= np.outer(self.shift[0], self.shift[1] @ B)
        return product

    def __rmatmul__(self, B: _Dense) -> _Dense:
        return np.ascontiguousarray((self.T @ B.T).T)
