"""F, its gradient and its linearisation against their definitions, and the descent on F."""

import tracemalloc

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from sklearn.datasets import load_wine
from sklearn.preprocessing import scale

from mtmk_verify.errors import InputError
from mtmk_verify.estimators.kos.paper_rule import lambda_max
from mtmk_verify.solver.kos.weights import METHODS, ConvergenceWarning, KOSProblem, fit_weights, scores
from mtmk_verify.solver.kos_data import ring


def centred_kernel(X, w, sigma2):
    C = np.eye(len(X)) - 1 / len(X)
    return C @ np.exp(-np.sum((w * (X[:, None] - X)) ** 2, axis=2) / sigma2) @ C


@pytest.mark.parametrize("shift, outliers", [(0, 0), (1e6, 0), (0, 1e8)])
def test_objective_gradient_and_linearisation_match_their_definitions(shift, outliers):
    X, y = ring(30)
    X[:5] += outliers
    problem, w, z = KOSProblem(X + shift, y, 0.7, 0.02, 0.1), np.array([0.9, -0.6, 0, 0.3]), scores(y)
    point, A = problem.at(w), centred_kernel(X, w, 0.7)
    alpha = np.linalg.pinv(A @ A + 30 * 0.02 * A, rcond=1e-12) @ A @ z
    by_definition = np.mean((z - A @ alpha) ** 2) + 0.02 * alpha @ A @ alpha + 0.1 * 1.8
    assert problem.objective(w) == pytest.approx(by_definition, rel=1e-7)

    def smooth(v):
        return 0.02 * z @ np.linalg.solve(centred_kernel(X, v, 0.7) + 30 * 0.02 * np.eye(30), z)

    if outliers:  # finite differences at w_k = 0 would jump across the outliers' scale
        w[2] = 0.5
        point = problem.at(w)
    assert problem.gradient(point) == pytest.approx(approx_fprime(w, smooth), abs=1e-5)
    U = approx_fprime(w, lambda v: centred_kernel(X, v, 0.7) @ point.alpha)
    misfit = z - centred_kernel(X, w, 0.7) @ point.alpha
    Q, beta = problem.linearise(point)
    assert pytest.approx(U.T @ U / 30, abs=1e-5) == Q
    assert beta == pytest.approx(U.T @ (misfit + U @ w) / 30 - 0.01 * U.T @ point.alpha, abs=1e-5)


@pytest.mark.parametrize("lam", [0.02, 0.1, 0.2])
def test_both_methods_reach_the_same_stationary_point(lam):
    problem = KOSProblem(*ring(100), 0.7, 0.005, lam)
    fast, reference = (fit_weights(problem, method=method) for method in METHODS)
    assert fast.converged and reference.converged
    assert fast.objective == pytest.approx(reference.objective, rel=1e-9)
    assert np.flatnonzero(fast.weights).tolist() == np.flatnonzero(reference.weights).tolist()
    assert problem.residual(fast.weights) == fast.residual <= 1e-6 < problem.residual(np.ones(4))


@pytest.mark.filterwarnings("ignore:Sparse KOS stopped")
@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("seed", range(25))
def test_a_fit_never_ends_above_its_start(method, seed):
    rng = np.random.default_rng(seed)
    n, p = rng.integers(2, 25), rng.integers(1, 6)
    X = rng.normal(size=(n, p)).round(rng.integers(3)) * 10.0 ** rng.integers(-3, 4, p)
    problem = KOSProblem(X, np.arange(n) < rng.integers(1, n), *10.0 ** rng.uniform(-4, 1, 3))
    start = rng.uniform(-1, 1, p)
    fit = fit_weights(problem, start, method, max_iter=60)
    assert problem.objective(fit.weights) == fit.objective <= problem.objective(start)
    assert fit.converged == (problem.residual(fit.weights) <= 1e-6)


def test_one_long_step_does_not_trap_the_weights_at_zero():
    X, y = load_wine(return_X_y=True)
    problem = KOSProblem(scale(X), y == 1, 15, 0.005, 0.1)
    assert fit_weights(problem).objective < problem.objective(np.zeros(13)) - 0.2


def test_lambda_max_is_where_the_first_linearised_step_reaches_zero():
    X, y = ring(60)
    top = lambda_max(KOSProblem(X, y, 0.7, 0.005, 0))
    assert not fit_weights(KOSProblem(X, y, 0.7, 0.005, top), method="linearised", max_iter=1).weights.any()
    with pytest.warns(ConvergenceWarning):
        assert fit_weights(
            KOSProblem(X, y, 0.7, 0.005, 0.9 * top), None, "linearised", max_iter=1
        ).weights.any()


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("options", [{"max_iter": 1}, {"tol": 1e-20, "max_iter": 200}])
def test_an_unconverged_fit_warns(method, options):
    with pytest.warns(ConvergenceWarning, match="residual"):
        assert not fit_weights(KOSProblem(*ring(60), 0.7, 0.005, 0.25), method=method, **options).converged


def test_memory_does_not_grow_with_n_squared_times_p():
    problem = KOSProblem(*ring(300, 200), 100, 0.01, 0.01)
    tracemalloc.start()
    problem.linearise(problem.at(np.ones(200)))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 8 * 8 * 300**2


@pytest.mark.parametrize(
    "change, cause",
    [
        ({"X": [[0], [np.nan]]}, "X must hold no NaN"),
        ({"X": [[0], [1, 2]]}, "rectangular"),
        ({"X": [[0], [1e200]]}, "overflow"),
        ({"X": [[0], [1], [2]]}, "3 rows"),
        ({"X": np.zeros((10**6, 1)), "y": np.arange(10**6) % 2}, "GB of memory"),
        ({"sigma2": 0}, "sigma2 must be positive"),
        ({"gamma": np.nan}, "gamma must hold no NaN"),
        ({"lam": -1}, "lambda must be non-negative"),
    ],
)
def test_bad_problems(change, cause):
    with pytest.raises(InputError, match=cause):
        KOSProblem(**{"X": [[0], [1]], "y": [0, 1], "sigma2": 1, "gamma": 1, "lam": 0} | change)


@pytest.mark.parametrize(
    "options, cause",
    [
        ({"start": [1]}, "1 weights"),
        ({"start": [0, 0, 0, 2]}, "one is 2"),
        ({"method": "linearized"}, "mean"),
    ],
)
def test_bad_options(options, cause):
    with pytest.raises(InputError, match=cause):
        fit_weights(KOSProblem(*ring(20), 1, 1, 0), **options)


def test_the_linearised_step_converges_where_a_weight_vanishes_without_a_penalty():
    problem = KOSProblem(*ring(40, seed=10), 0.3, 0.01, 0)
    fit = fit_weights(problem, method="linearised", max_iter=300)
    assert fit.converged and np.abs(fit.weights).min() < 1e-4
