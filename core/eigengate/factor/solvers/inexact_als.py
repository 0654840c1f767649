"""Inexact alternating least squares: solve without the constraint, then clip. It may ascend.

Berry et al., "Algorithms and applications for approximate nonnegative matrix factorization",
Computational Statistics & Data Analysis, 2007.
"""

import numpy as np

from eigengate.factor.matrix import Matrix, unit_gram


def inexact_als_step(F: Matrix, gram: Matrix, cross: Matrix) -> None:
    """F ← max(0, (AᵀA)⁺AᵀY) in place, given gram = AᵀA and cross = AᵀY."""
    G, scale = unit_gram(gram)
    # Rounding leaves a singular matrix with eigenvalues of up to its size times the precision.
    inverse = np.linalg.pinv(G, rcond=len(G) * np.finfo(F.dtype).eps, hermitian=True)
    # A row whose column of A is zero has no effect. It keeps its value, so that A can recover.
    np.maximum(inverse * scale * scale[:, None] @ cross, 0, out=F, where=scale[:, None] > 0)
