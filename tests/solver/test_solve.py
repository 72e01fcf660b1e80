import itertools
import subprocess
import sys

import hard_problems as hard
import numpy as np
import pytest
from scipy.special import expit

import mtmk_verify as mv
from mtmk_verify.solver import certificate
from mtmk_verify.solver.linear.design import Design
from mtmk_verify.solver.newton import systems
from mtmk_verify.solver.solve import follow

pytestmark = pytest.mark.filterwarnings("error")
METHODS = pytest.mark.parametrize("method", ["newton", "bcgd"])


def mild(seed):
    grid, labels, penalty = hard.draw(seed, extreme=False)
    return mv.Problem(hard.grams(grid), labels), penalty


@pytest.mark.parametrize("seed", range(24))
def test_both_methods_agree_with_clarabel_in_every_penalty_regime(seed):
    grid, labels, penalty = hard.draw(seed, extreme=False)
    optimum = hard.clarabel(grid, labels, penalty)
    problem = mv.Problem(hard.grams(grid), labels)
    for method in "newton", "bcgd":
        solution = mv.solve(problem, penalty, method=method)
        assert solution.converged
        assert hard.objective(grid, labels, penalty, solution.alpha) == pytest.approx(optimum, rel=1e-6)
        assert solution.certificate.dual <= optimum * (1 + 1e-12)
        assert mv.certify(problem, penalty, solution.alpha).relative_gap <= 1.001e-6


def test_hard_problems_get_sound_certificates():
    found = {seed: faults for seed in [*range(120), 178, 1060] if (faults := hard.faults(seed))}
    assert all(faults == [hard.TOO_COARSE] for faults in found.values()), found
    assert len(found) <= 6


@pytest.mark.parametrize("seed", range(12))
def test_any_coefficients_are_scored_truly_and_bounded_from_below(seed):
    grid, labels, penalty = hard.draw(seed, extreme=False)
    problem = mv.Problem(hard.grams(grid), labels)
    best, rng = mv.solve(problem, penalty, 1e-10), np.random.default_rng(seed)
    for noise in 1e-3, 1, 1e4:
        alpha = [a + noise * rng.normal(size=a.shape) for a in best.alpha]
        found = mv.certify(problem, penalty, alpha)
        assert found.primal == pytest.approx(hard.objective(grid, labels, penalty, alpha), rel=1e-9)
        assert found.dual <= best.certificate.primal * (1 + 1e-12)
    assert found.relative_gap > 0.1
    assert mv.certify(problem, penalty, [a * 1e300 for a in alpha]).relative_gap == 1


def test_a_clearly_negative_gap_is_our_error(monkeypatch):
    problem, penalty = mild(0)
    alpha = mv.solve(problem, penalty).alpha
    monkeypatch.setattr(certificate, "loss", lambda design, f: 0.0)
    with pytest.raises(ArithmeticError):
        mv.certify(problem, penalty, alpha)
    assert mv.Certificate(1e4, 1e4 + 1e-12).gap == 0


def test_the_certificate_imports_no_solver():
    code = "import sys, mtmk_verify as mv; mv.certify; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "mtmk_verify.solver.certificate" in loaded
    assert not {f"mtmk_verify.solver.{name}" for name in ("solve", "newton", "bcgd", "kos")} & set(loaded)


@METHODS
@pytest.mark.parametrize("lambda1", [0, 0.02])
@pytest.mark.parametrize("lambda3", [0, 0.1])
def test_zero_at_the_threshold_and_not_below(method, lambda1, lambda3):
    problem, _ = mild(2)
    top = mv.zero_threshold(problem, lambda1)
    for share, used in (1, False), (1 - 1e-9, True), (1 - 1e-3, True):
        solution = mv.solve(problem, mv.Penalty(lambda1, share * top, lambda3), method=method)
        assert solution.converged
        assert any(a.any() for a in solution.alpha) == used


@METHODS
@pytest.mark.parametrize("options", [{"tol": 1e-20}, {"max_iter": 1}, {"max_iter": 0}])
def test_an_unconverged_answer_warns(method, options):
    with pytest.warns(mv.ConvergenceWarning, match="relative gap"):
        assert not mv.solve(*mild(2), method=method, **options).converged


def test_margins_beyond_710_do_not_overflow():
    x = np.array([[-1e4], [-1.0], [1.0], [1e4]])
    solution = mv.solve(mv.Problem([[x @ x.T]], [[0, 0, 1, 1]]), mv.Penalty(lambda2=1e-8))
    assert solution.converged and solution.fitted[0][-1] > 710


def test_a_path_keeps_the_order_given_and_matches_cold_starts():
    problem, _ = mild(2)
    lambdas = [
        (0, 0.02, 0),
        (0, 9, 0),
        (0.01, 0.05, 0),
        (0, 0.1, 0),
        (0, 0, 0.1),
        (0.02, 0.04, 0),
        (0, 0.02, 0),
    ]
    penalties = [mv.Penalty(*values) for values in lambdas]
    for penalty, warm in zip(penalties, mv.solve_path(problem, penalties, 1e-9), strict=True):
        cold = mv.solve(problem, penalty, 1e-9)
        assert warm.certificate.primal == pytest.approx(cold.certificate.primal, rel=2e-9)
    assert len(mv.solve(problem, penalty, start=cold).history) <= 2


@METHODS
def test_unused_kernels_are_exactly_zero(method):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 6))
    pool = [mv.kernels.Linear(columns=[j]) for j in range(6)]
    problem = mv.Problem.from_data([X], [X[:, 1] + X[:, 4] > 0], pool)
    solution = mv.solve(problem, mv.Penalty(0.01, 0.3 * mv.zero_threshold(problem)), method=method)
    assert solution.active.tolist() == np.flatnonzero(solution.alpha[0].any(axis=1)).tolist() == [1, 4]


@pytest.mark.parametrize("lambda1", [0, 0.01])
@pytest.mark.parametrize("shift", [0, 1], ids=["orthogonal", "collinear"])
def test_the_matrix_free_route_agrees_with_the_direct_one(lambda1, shift, monkeypatch):
    rng = np.random.default_rng(0)
    table, index = rng.normal(size=(90, 40)) / np.arange(1, 41) + shift, rng.integers(90, size=(2, 6, 700))
    labels = rng.random((2, 700)) < expit(table[index[:, :3], 0].sum(axis=1) - 3 * shift)
    penalty, used, choose = mv.Penalty(lambda1, 0.01), [], systems.choose
    monkeypatch.setattr(systems, "choose", lambda *args: used.append(choose(*args)) or used[-1])
    lookups = mv.Problem.from_features([[mv.Lookup(table, i) for i in row] for row in index], labels)
    fast = mv.solve(lookups, penalty, 1e-8)
    assert fast.converged and any(isinstance(system, systems.ByDiagonal) for system in used)
    monkeypatch.setattr(Design, "suits_diagonal", lambda *_: False)
    direct = mv.solve(mv.Problem.from_features(table[index], labels), penalty, 1e-8)
    assert fast.certificate.primal == pytest.approx(direct.certificate.primal, rel=2e-8)
    assert sum(table[i] @ w for i, w in zip(index[1], fast.coef[1])) == pytest.approx(fast.fitted[1])


@pytest.mark.parametrize(("lambda1", "lambda3", "scale"), [(0, 0, 1), (0, 1e-3, 1e-60), (0.02, 0, 1e60)])
def test_float32_systems_and_rare_checks_of_a_large_pool_reach_full_accuracy(lambda1, lambda3, scale):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(140, 80))
    grams = [np.exp(-np.abs(x - x[:, None])) for x in X.T]
    y, weights = X[:, 0] ** 2 + X[:, 1] + rng.normal(size=140) > 1, rng.integers(4, size=140)
    problem = mv.Problem([scale**2 * np.array(grams)], [y], weights=[weights])
    top = mv.zero_threshold(problem, lambda1)
    penalties = [mv.Penalty(lambda1, share * top, lambda3 * scale**2) for share in (0.8, 0.6, 0.1)]
    for solution in mv.solve_path(problem, penalties, 1e-10):
        assert solution.converged and len(solution.history) < 15
        assert mv.certify(problem, solution.penalty, solution.alpha).relative_gap < 1e-9


@pytest.mark.parametrize(("lambda1", "scale"), [(0, 1), (0.01, 1e-60)])
def test_many_rows_of_collinear_features_are_solved_through_a_sample(lambda1, scale, monkeypatch):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(4200, 3))
    features = [
        [scale * np.cos(X @ rng.normal(0, g, (3, 70)) + rng.uniform(0, 6, 70)) / 6 for g in (0.7, 1, 2)]
    ]
    labels = [rng.random(4200) < expit(2 * np.sin(2 * X[:, 0]) + X[:, 1] * X[:, 2])]
    problem, penalty = mv.Problem.from_features(features, labels), mv.Penalty(lambda1 / 10, 0.001 * scale)
    used, choose = [], systems.choose
    monkeypatch.setattr(systems, "choose", lambda *args: used.append(choose(*args)) or used[-1])
    fast = mv.solve(problem, penalty, 1e-9)
    assert fast.converged and isinstance(used[-1], systems.BySample)

    monkeypatch.setattr(systems.BySample, "budget", 1)  # it fails, and a factorisation takes over
    direct = mv.solve(problem, penalty, 1e-9)
    assert direct.converged and isinstance(used[-1], systems.ByColumns)
    assert fast.certificate.primal == pytest.approx(direct.certificate.primal, rel=2e-9)


def test_a_path_can_be_followed_lazily_and_started_from_a_subsample():
    rng = np.random.default_rng(0)
    features = rng.normal(size=(3, 300, 4))
    y = rng.random(300) < expit(features[0, :, 0] + features[1, :, 1])
    part, whole = (
        mv.Problem.from_features([features[:, rows]], [y[rows]]) for rows in (slice(250), slice(300))
    )
    steps = follow(part, itertools.repeat(mv.Penalty(lambda2=0.01)), tol=1)
    fits = list(itertools.islice(steps, 6))
    assert {len(fit.history) for fit in fits} == {2} and fits[-1].certificate.relative_gap < 1e-9
    warm, cold = (mv.solve(whole, fits[0].penalty, start=start) for start in (fits[-1], None))
    assert warm.history[0] < cold.history[0] and warm.certificate.primal == pytest.approx(
        cold.certificate.primal
    )
    with pytest.raises(mv.InputError, match="same features"):
        mv.solve(whole.subset(kernels=[0]), cold.penalty, start=cold)
