import numpy as np
import pytest
import scipy.optimize

from eigengate.factor.errors import FactorError
from eigengate.factor.nmf import Solver, Stop, nmf, random_start
from eigengate.factor.solvers.mu import mu_step

DESCENDING = [Solver.MU, Solver.ALS]


def noise(*shape, seed=0):
    return np.random.default_rng(seed).random(shape) ** 3


def parts(m, n):
    return noise(m, 4, seed=1) @ noise(4, n, seed=2) + 0.1 * noise(m, n)


def error_of(X, W, H):
    return np.linalg.norm(X - W @ H) / (np.linalg.norm(X) or 1)


def traced(X, rank, **options):
    errors = []
    return nmf(X, rank, on_step=lambda _, error: errors.append(error), **options), errors


def one_iteration(X, start, solver):
    return nmf(X, len(start[1]), solver=solver, start=start, max_iterations=1)


def test_mu_is_the_rule_of_lee_and_seung():
    X = parts(30, 20)
    W, H = start = random_start(X, 4)
    W = W * (X @ H.T) / (W @ H @ H.T)
    H = H * (W.T @ X) / (W.T @ W @ H)
    fit = one_iteration(X, start, Solver.MU)
    np.testing.assert_allclose(fit.W, W)
    np.testing.assert_allclose(fit.H, H)


@pytest.mark.parametrize(
    ("solver", "solve"),
    [
        (Solver.ALS, lambda A, y: scipy.optimize.nnls(A, y)[0]),
        (Solver.INEXACT_ALS, lambda A, y: np.linalg.lstsq(A, y)[0].clip(0)),
    ],
)
def test_least_squares_steps_match_their_references(solver, solve):
    X = parts(30, 20)
    start = random_start(X, 4)
    W = np.array([solve(start[1].T, row) for row in X])
    H = np.transpose([solve(W, column) for column in X.T])
    fit = one_iteration(X, start, solver)
    np.testing.assert_allclose(fit.W, W, atol=1e-9)
    np.testing.assert_allclose(fit.H, H, atol=1e-9)


@pytest.mark.parametrize("solver", DESCENDING)
@pytest.mark.parametrize("seed", range(3))
def test_the_error_never_rises(solver, seed):
    X = noise(40, 30, seed=seed)
    start = [F * (noise(*F.shape) > 0.1) for F in random_start(X, 8, seed)]
    _, errors = traced(X, 8, solver=solver, start=start, tolerance=0, max_iterations=40)
    assert np.diff([error_of(X, *start), *errors]).max() < 1e-12


@pytest.mark.parametrize("solver", DESCENDING)
def test_convergence_meets_the_kkt_conditions(solver):
    X = parts(20, 15)
    fit = nmf(X, 3, solver=solver, tolerance=1e-5, max_iterations=20000)
    residual = fit.W @ fit.H - X
    assert fit.stop is Stop.CONVERGED
    assert np.abs(np.minimum(fit.W, residual @ fit.H.T)).max() < 1e-4
    assert np.abs(np.minimum(fit.H, fit.W.T @ residual)).max() < 1e-4


@pytest.mark.parametrize("solver", Solver)
@pytest.mark.parametrize("shape", [(60, 40), (40, 60)])
def test_both_precisions_end_just_above_the_eckart_young_bound(solver, shape):
    X = parts(*shape)
    bound = np.linalg.norm(np.linalg.svdvals(X)[4:]) / np.linalg.norm(X)
    double, single = (nmf(X.astype(dtype), 4, solver=solver) for dtype in (float, np.float32))
    assert single.W.dtype == single.H.dtype == np.float32
    assert bound <= error_of(X, double.W, double.H) <= 1.2 * bound
    assert single.relative_error == pytest.approx(double.relative_error, rel=1e-2)


@pytest.mark.parametrize("solver", [*DESCENDING, Solver.INEXACT_ALS])
def test_steps_report_true_errors_on_a_matrix_that_hals_would_sketch(solver):
    X = parts(3200, 30).astype(np.float32)
    first = nmf(X, 4, solver=solver, max_iterations=1)
    _, errors = traced(X, 4, solver=solver, max_iterations=6)
    assert errors[0] == pytest.approx(error_of(X, first.W, first.H), rel=1e-3)


def test_inexact_als_ascends_then_stalls_and_returns_its_best():
    X = noise(40, 30)
    fit, errors = traced(X, 15, solver=Solver.INEXACT_ALS)
    assert np.diff(errors).max() > 1e-4
    assert (fit.stop, fit.iterations) == (Stop.STALLED, len(errors))
    assert error_of(X, fit.W, fit.H) == pytest.approx(min(errors))


def test_inexact_als_stays_finite_with_more_components_than_the_matrix_has():
    X = np.pad(parts(6, 3), 4).astype(np.float32)
    for seed in range(60):
        with np.errstate(over="raise", invalid="raise"):
            fit = nmf(X, 5, solver=Solver.INEXACT_ALS, start=random_start(X, 5, seed))
        assert fit.relative_error == pytest.approx(error_of(X, fit.W, fit.H), abs=1e-4)


def test_mu_revives_only_the_zeros_whose_gradient_is_negative():
    F = np.zeros((2, 2))
    mu_step(F, np.eye(2), np.diag([2.0, 3.0]))
    np.testing.assert_allclose(F, np.diag([2.0, 3.0]))


@pytest.mark.parametrize("solver", Solver)
@pytest.mark.parametrize("dead", ["W", "H", "WH"])
def test_a_dead_part_comes_back(solver, dead):
    X = parts(60, 40)
    W, H = random_start(X, 4)
    W[:, 3] *= "W" not in dead
    H[3] *= "H" not in dead
    best_of_three = np.linalg.norm(np.linalg.svdvals(X)[3:]) / np.linalg.norm(X)
    assert nmf(X, 4, solver=solver, start=(W, H)).relative_error < best_of_three


@pytest.mark.parametrize("solver", Solver)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("drawn", [False, True])
@pytest.mark.parametrize(
    "X",
    [
        np.zeros((8, 6)),
        np.ones((20, 8)),
        np.tile(parts(20, 2), 4),
        np.pad(parts(6, 3), 4),
        np.pad([[1.0]], (0, 9)),
        parts(12, 5),
        parts(20, 10) * 1e-9,
        parts(20, 10) * 1e9,
    ],
)
def test_degenerate_input_gives_finite_factors_and_their_true_error(solver, dtype, drawn, X):
    X = X.astype(dtype)
    start = random_start(X, 5) if drawn else None
    with np.errstate(over="raise", invalid="raise", divide="raise"):
        fit = nmf(X, 5, solver=solver, start=start, max_iterations=60)
    assert fit.W.min() >= 0 and fit.H.min() >= 0
    assert fit.relative_error == pytest.approx(error_of(X, fit.W, fit.H), abs=1e-4)
    assert fit.relative_error < 0.5


def test_an_unknown_solver_is_named():
    with pytest.raises(FactorError, match="hals, mu, als, inexact_als"):
        nmf(np.eye(3), 2, solver="newton")
