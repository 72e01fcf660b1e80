"""A certificate holds for the problem as given, whatever the factorisation drops."""

import hard_problems as hard
import numpy as np
import pytest

import mtmk_verify as mv
from mtmk_verify.solver.kernels import Constant, Gaussian, Linear, Polynomial

pytestmark = pytest.mark.filterwarnings("error")
rng = np.random.default_rng(0)
Y = np.tile([1, -1], 100)
USEFUL, OTHER = Y + 0.5 * rng.normal(size=200), rng.normal(size=(200, 3))
LAMBDAS = [(0, 0, 0.01), (0, 0.01, 0), (0.02, 0.01, 0), (0.02, 0, 0.01)]
PENALTIES = pytest.mark.parametrize("penalty", [mv.Penalty(*values) for values in LAMBDAS], ids=str)


def optimum(features, penalty, labels=Y):
    solution = mv.solve(mv.Problem.from_features([features], [labels]), penalty, 1e-8)
    return solution.certificate.primal


def refused(problem, penalty):
    with pytest.warns(mv.ConvergenceWarning, match="rounding in the Gram matrices.*from_features"):
        solution = mv.solve(problem, penalty)
    assert not solution.converged
    return solution.certificate


@PENALTIES
@pytest.mark.parametrize("kernel", [Linear(), Linear(columns=[1, 0]), Polynomial(1, offset=0)], ids=str)
def test_a_timestamp_does_not_hide_a_useful_column(kernel, penalty):
    X = np.c_[1.7e9 + 10 * np.arange(200), USEFUL]
    solution = mv.solve(mv.Problem.from_data([X], [Y], [kernel], normalize=False), penalty)
    # The timestamp is all but free, so a milder scale gives the same optimum.
    assert solution.certificate.primal == pytest.approx(optimum([X / [1e6, 1]], penalty), rel=2e-6)
    assert solution.converged and solution.predict([X])[0] == pytest.approx(solution.fitted[0], abs=1e-9)


@PENALTIES
@pytest.mark.parametrize(
    "X",
    [
        np.c_[1.7e9 + 10 * np.arange(200), USEFUL],
        np.c_[np.full(200, 2.0**40), USEFUL],  # the useful part is lost without a trace
        np.c_[3000 + OTHER[:, 0], 0.3 * USEFUL].astype(np.float32),
        np.c_[np.full(200, 2**14), 0.3 * USEFUL].astype(np.float32),
    ],
    ids=["timestamp", "constant", "float32", "float32 constant"],
)
def test_a_gram_matrix_whose_useful_part_is_rounding_does_not_converge(X, penalty):
    problem, best = mv.Problem([[X @ X.T]], [Y]), optimum([X / X[0] ** [1, 0] * [1e3, 1]], penalty)
    assert refused(problem, penalty).dual <= best
    assert mv.certify(problem, penalty, np.zeros((1, 1, 200))).dual <= best


@PENALTIES
def test_an_exact_matrix_keeps_its_small_part_in_the_gap(penalty):
    y = Y[:10]
    problem = mv.Problem([[9e14 + np.outer(y, y)]], [y])
    assert refused(problem, penalty).dual <= optimum([y[:, None]], penalty, y)


@pytest.mark.parametrize(
    "kernel", [Gaussian(1e-16), lambda X, Z: 1 + 1e-16 * X @ Z.T], ids=["built in", "own"]
)
def test_a_kernel_too_flat_for_its_digits_does_not_converge(kernel):
    problem, penalty = mv.Problem.from_data([USEFUL[:, None]], [Y], [kernel]), mv.Penalty(lambda3=1e-18)
    assert refused(problem, penalty).dual <= optimum([USEFUL[:, None]], mv.Penalty(lambda3=0.005))


def test_coefficients_pay_for_what_they_do_in_the_dropped_part():
    y, penalty = Y[:10], mv.Penalty(lambda3=0.01)
    features = np.c_[np.full(10, 3e7), y]
    found = mv.certify(mv.Problem([[features @ features.T]], [y]), penalty, [[-y]])
    assert found.primal >= hard.objective([[features]], [y], penalty, [[-y]]) > 10


def test_coefficients_pay_for_their_norm_on_rows_of_no_weight():
    problem = mv.Problem([[np.eye(3)]], [[0, 1, 1]], weights=[[1, 1, 0]])
    assert mv.certify(problem, mv.Penalty(0.1, 1), [[[0, 0, 5]]]).primal == pytest.approx(np.log(2) + 5)


@PENALTIES
@pytest.mark.parametrize("dtype", [float, np.float32])
def test_harmless_rounding_still_certifies(dtype, penalty):
    X = np.c_[USEFUL, OTHER]
    grams = [X @ X.T / 10, Gaussian(0.1)(X[:, 1:2], X[:, 1:2]), np.ones((200, 200)), np.zeros((200, 200))]
    solution = mv.solve(mv.Problem([np.array(grams, dtype)], [Y]), penalty)
    exact = mv.solve(mv.Problem([grams], [Y]), penalty, 1e-9)
    assert solution.converged and solution.certificate.primal == pytest.approx(
        exact.certificate.primal, rel=1e-4
    )


@pytest.mark.parametrize("lambda1", [0, 0.02])
@pytest.mark.parametrize(("large", "small", "lambda3"), [(1e3, 1e-2, 0), (1e6, 1, 0), (1e6, 1, 0.01)])
def test_rounding_in_a_huge_kernel_is_not_charged_to_a_small_one(large, small, lambda1, lambda3):
    features, penalty = [large * OTHER, small * USEFUL[:, None]], mv.Penalty(lambda1, small / 100, lambda3)
    solution = mv.solve(mv.Problem(hard.grams([features]), [Y]), penalty)
    assert solution.converged and solution.certificate.dual <= optimum(features, penalty)
    assert hard.objective([features], [Y], penalty, solution.alpha) <= solution.certificate.primal * (
        1 + 1e-8
    )


def test_a_huge_matrix_is_factored_beyond_float64():
    features = np.c_[np.full(200, 2**22), np.round(4 * OTHER), Y]  # whole numbers, so FF' is exact
    (factor,) = mv.Problem([[features @ features.T]], [Y]).design().tasks[0].factors
    assert factor.eigenvalues[:-6:-1] == pytest.approx(np.linalg.svd(features)[1] ** 2, rel=1e-6)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("scale", [1e-60, 1e60])
@pytest.mark.parametrize("method", ["newton", "bcgd"])
def test_the_scale_of_a_problem_does_not_matter(method, scale, seed):
    grid, labels, penalty = hard.draw(seed, extreme=False)
    plain = mv.solve(mv.Problem.from_features(grid, labels), penalty, 1e-9)
    grid = [[scale * F for F in row] for row in grid]
    penalty = mv.Penalty(penalty.lambda1, scale * penalty.lambda2, scale**2 * penalty.lambda3)
    for problem in mv.Problem(hard.grams(grid), labels), mv.Problem.from_features(grid, labels):
        scaled = mv.solve(problem, penalty, method=method)
        assert scaled.converged and scaled.certificate.primal == pytest.approx(
            plain.certificate.primal, rel=1e-6
        )


@pytest.mark.parametrize(
    "kernel",
    [Constant(), Linear(columns=[2]), *(Polynomial(d, 0.7, c) for d in (0, 1, 4) for c in (0, 2))],
    ids=str,
)
def test_exact_features_give_their_kernel(kernel):
    (factor,) = mv.Problem.from_data([OTHER], [Y], [kernel], normalize=False).design().tasks[0].factors
    assert factor.error is None and np.allclose(factor.table @ factor.table.T, kernel(OTHER, OTHER))


@pytest.mark.parametrize("n", [5, 200])
def test_the_empirical_norm_of_a_small_column_survives_a_huge_one(n):
    F = np.c_[np.random.default_rng(0).normal(size=(n, 20)), 1.7e18 + 1e15 * np.arange(n), np.zeros(n)]
    (factor,) = mv.Problem.from_features([[F]], [Y[:n]]).design(orthogonal=True).tasks[0].factors
    unit = factor.rows()[:, : min(n, 21)] / np.sqrt(n * factor.spectrum[: min(n, 21)])
    assert unit.T @ unit == pytest.approx(np.eye(min(n, 21)), abs=1e-9)


def test_coefficients_whose_terms_cancel_are_not_taken_at_their_rounded_value():
    features, y, penalty = (
        np.array([[2.0**30], [1], [2.0**30]]),
        np.array([-1, 1, -1]),
        mv.Penalty(lambda2=0.1),
    )
    alpha = [[[2.0**30, 1, -(2.0**30)]]]  # F'α is 1, which vanishes in the sum
    found = mv.certify(mv.Problem.from_features([[features]], [y]), penalty, alpha)
    assert found.primal >= hard.objective([[features]], [y], penalty, alpha) > 1e8
