"""The matrix that an NMF iteration fits: X itself, or a cheaper stand-in for it."""

from dataclasses import dataclass

from eigengate.factor.matrix import Matrix, Operand


@dataclass(frozen=True)
class Target:
    """The matrix `basis @ values`, or `values` if there is no basis.

    `total` is the squared norm of what it stands for, so its errors estimate the true ones.
    """

    values: Operand
    total: float
    basis: Matrix | None = None

    @property
    def rows(self) -> int:
        return len(self.values if self.basis is None else self.basis)

    def equations_for_w(self, H: Matrix) -> tuple[Matrix, Matrix]:
        """HHᵀ and HXᵀ."""
        cross = H @ self.values.T
        return H @ H.T, cross if self.basis is None else cross @ self.basis.T

    def equations_for_h(self, Wt: Matrix) -> tuple[Matrix, Matrix]:
        """WᵀW and WᵀX."""
        return Wt @ Wt.T, (Wt if self.basis is None else Wt @ self.basis) @ self.values
