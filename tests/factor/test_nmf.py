import numpy as np
import pytest

from eigengate.factor.errors import FactorError
from eigengate.factor.nmf import Stop, nmf
from eigengate.factor.svd import truncated_svd


def planted(m, n, rank=6, dtype=np.float32):
    rng = np.random.default_rng(0)
    X = rng.random((m, rank)) ** 3 @ rng.random((rank, n)) ** 3 + 0.1 * rng.random((m, n))
    return X.astype(dtype)


def checked(X, rank, **options):
    before = X.copy()
    fit = nmf(X, rank, **options)
    assert np.array_equal(X, before)
    assert (fit.W.shape, fit.H.shape) == ((len(X), rank), (rank, X.shape[1]))
    assert fit.W.dtype == fit.H.dtype == X.dtype
    assert fit.W.min() >= 0 and fit.H.min() >= 0
    error = np.linalg.norm(X - fit.W @ fit.H) / (np.linalg.norm(X) or 1)
    assert fit.relative_error == pytest.approx(error, abs=1e-4)
    return fit


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("shape", [(60, 40), (40, 60), (4000, 50), (50, 4000)])
def test_it_comes_close_to_the_eckart_young_bound(shape, dtype):
    X = planted(*shape, dtype=dtype)
    fit, bound = checked(X, 6), truncated_svd(X, 6).relative_error
    assert fit.stop is Stop.CONVERGED
    assert bound - 1e-5 <= fit.relative_error <= 1.03 * bound


def test_a_tight_tolerance_meets_the_kkt_conditions():
    X = planted(40, 30, dtype=float)
    fit = checked(X, 4, tolerance=1e-6, max_iterations=5000)
    residual = fit.W @ fit.H - X
    assert fit.stop is Stop.CONVERGED
    assert np.abs(np.minimum(fit.W, residual @ fit.H.T)).max() < 1e-4
    assert np.abs(np.minimum(fit.H, fit.W.T @ residual)).max() < 1e-4


@pytest.mark.parametrize(
    ("X", "rank"),
    [
        (np.zeros((6, 4)), 2),
        (np.ones((1, 1)), 1),
        (np.ones((4000, 8)), 1),
        (np.ones((4000, 8)), 5),
        (np.tile(planted(4000, 3), 4), 7),
        (np.pad([[1.0]], ((0, 9000), (0, 3))), 2),
        (planted(30, 12), 12),
        (planted(12, 30), 12),
    ],
)
def test_degenerate_matrices_are_fitted_exactly(X, rank):
    fit = checked(X.astype(np.float32), rank)
    assert fit.relative_error < 5e-3
    assert fit.stop is Stop.CONVERGED


@pytest.mark.parametrize("scale", [1e-9, 255, 1e9])
def test_the_scale_of_the_data_does_not_matter(scale):
    X = planted(60, 40)
    assert checked(X * scale, 4).relative_error == pytest.approx(nmf(X, 4).relative_error, rel=1e-2)


@pytest.mark.parametrize("shape", [(200, 40), (40, 200)])
def test_a_warm_start_is_resumed_and_left_unchanged(shape):
    X = planted(*shape)
    cold = nmf(X, 5)
    cold.W.flags.writeable = cold.H.flags.writeable = False
    warm = checked(X, 5, start=(cold.W, cold.H))
    assert warm.iterations < cold.iterations / 2
    assert warm.relative_error <= cold.relative_error + 1e-5


def test_a_start_padded_with_zeros_uses_its_new_parts():
    X = planted(200, 40)
    small = nmf(X, 4)
    start = np.pad(small.W, ((0, 0), (0, 2))), np.pad(small.H, ((0, 2), (0, 0)))
    assert checked(X, 6, start=start).relative_error < 1.05 * nmf(X, 6).relative_error


@pytest.mark.parametrize("limit", [1, 2, 7])
def test_every_iteration_is_reported_up_to_the_limit(limit):
    steps = []
    fit = checked(
        planted(4000, 50),
        6,
        tolerance=0,
        max_iterations=limit,
        on_step=lambda i, _: steps.append(i),
    )
    assert (fit.stop, fit.iterations) == (Stop.MAX_ITERATIONS, limit)
    assert steps == list(range(1, limit + 1))


@pytest.mark.parametrize(
    ("X", "options", "reason"),
    [
        (np.ones((1, 3)), {}, "RANK_TOO_LARGE"),
        (-np.eye(3), {}, "NEGATIVE_VALUES"),
        (np.full((3, 3), np.inf), {}, "NOT_FINITE"),
        (np.eye(3), {"max_iterations": 0}, "BAD_STOPPING_RULE"),
        (np.eye(3), {"start": (np.eye(3), np.eye(3))}, "SHAPE_MISMATCH"),
    ],
)
def test_bad_input_is_named(X, options, reason):
    with pytest.raises(FactorError) as caught:
        nmf(X, 2, **options)
    assert caught.value.reason == reason
