import numpy as np

from eigengate.factor.solvers.hals import hals_step


def test_blocks_give_the_same_rows_as_the_plain_formula():
    rng = np.random.default_rng(0)
    A, Y, F = rng.random((50, 19)), rng.random((50, 30)), rng.random((19, 30))
    A[:, 9] = 0
    gram, cross, expected = A.T @ A, A.T @ Y, F.copy()
    for j in [*np.flatnonzero(gram.diagonal())] * 2:
        expected[j] = np.maximum(expected[j] + (cross[j] - gram[j] @ expected) / gram[j, j], 0)
    hals_step(F, gram, cross, 2)
    np.testing.assert_allclose(F, expected, atol=1e-12)
