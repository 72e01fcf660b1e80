"""Whole audits: planted bugs are caught with the right cause or none, and correct solvers pass."""

import time
from functools import partial

import cvxpy_solver
import numpy as np
import pytest
from planted_bugs import BUGS
from scipy.optimize import Bounds, minimize

from mtmk_verify.audit import models, own, run, search
from mtmk_verify.audit.diagnosis import diagnose
from mtmk_verify.audit.formats import summary
from mtmk_verify.audit.run import audit_answer
from mtmk_verify.audit.verdict import Trial
from mtmk_verify.report import audit as report

pytestmark = pytest.mark.filterwarnings("ignore")  # broken solvers warn
audit_solver = partial(run.audit_solver, examples=1)


SUBTLE = {  # the kinds of problem that show these bugs
    "misprinted_zero_step": "must leave",
    "four_decimals": "scales|unequal",
    "needs_cholesky": "low rank",
    "jitter": "small kernels",
    "hidden_ridge": "small kernels",
    "relative_jitter": "opposite labels",
    "drops_small_eigenvalues": "opposite labels",
    "unchecked_strong_rule": "beside another",
    "merges_similar_kernels": "nearly equal kernels",
    "five_kernels_at_most": "many kernels",
    "remembers_its_active_set": "again",
    "drops_the_last_batch": "many rows",
    "rank_100_at_most": "high rank",
    "sixteen_tasks_at_a_time": "many tasks",
}


def only(*words):
    """A part of the audit keeps a test quick. The benchmark runs all of it."""
    return lambda families: [f for f in families if any(word in f.kind for word in words)]


@pytest.mark.parametrize("name", BUGS)
def test_a_planted_bug_is_caught(name, tmp_path, monkeypatch):
    monkeypatch.setattr(search, "SHRINK_CALLS", 3)
    solver, model, cause = BUGS[name]
    words = "shifted|ring" if model == "sparse-kos" else SUBTLE.get(name, "unequal|weak")
    kinds = only(*words.split("|"))
    audit = audit_solver(
        solver, model=model, out=tmp_path, progress=kinds, examples=1 + (name in SUBTLE or model != "mtmk")
    )
    assert audit.verdict == "fail"
    assert not audit
    assert audit.diagnosis is None if cause is None else cause in audit.diagnosis
    problem = audit.saved / "problem.json"
    assert audit_answer(problem, audit.saved / "reference.json").verdict == "pass"
    if (answer := audit.saved / "answer.json").exists():
        assert audit_answer(problem, answer).verdict == "fail"
    else:
        assert audit_solver(solver, problem=problem).verdict == "fail"


def test_a_failure_that_needs_earlier_calls_is_saved_with_them(tmp_path):
    (tmp_path / "s.py").write_text(
        "from mtmk_verify.audit.own import mtmk\n"
        "first = {}\n"
        "def f(grams, labels, *lambdas):\n"
        "    return first.setdefault(grams[0][0].tobytes(), mtmk(grams, labels, *lambdas))\n"
    )
    solver = f"{tmp_path}/s.py:f"
    audit = audit_solver(solver, out=tmp_path, progress=lambda families: only("again")(families)[:1])
    assert "keeps state" in audit.diagnosis
    assert "--after" in audit.rerun
    problem, earlier = audit.saved / "problem.json", sorted(audit.saved.glob("earlier-*"))
    assert audit_solver(solver, problem=problem)
    assert audit_solver(solver, problem=problem, after=earlier).verdict == "fail"


def test_a_bug_that_needs_exact_numbers_is_not_taken_for_state():
    def solver(grams, labels, *lambdas):
        alpha = own.mtmk(grams, labels, *lambdas)
        return [a[:, ::-1] for a in alpha] if grams[0][0][0, 0] == 1 else alpha

    assert audit_solver(solver, progress=only("equal tasks")).diagnosis is None


def test_a_pass_states_its_sizes_and_an_option_widens_them():
    def solver(grams, labels, *lambdas):
        assert len(grams[0]) <= 50
        return own.mtmk(grams, labels, *lambdas)

    def first(families):
        return only("many kernels")(families)[:1]

    audit = audit_solver(solver, progress=first)
    assert audit.sizes["M"] == (40, 40)
    assert "M = 40" in str(audit)
    assert "λ2 |f_m|_H" in str(audit)
    assert audit_solver(solver, progress=first, sizes={"M": 70}).decisive.case.sizes["M"] == 51
    assert audit_solver(solver, sizes={"n": 9, "M": 2, "T": 1}).sizes["n"][1] == 9


def test_slowness_on_a_large_problem_is_neither_a_pass_nor_a_fail():
    audit = audit_solver(lambda *_: time.sleep(9), timeout=0.01, progress=only("many tasks"))
    assert audit.verdict == "inconclusive"
    assert "--timeout" in audit.reason


def test_the_failure_that_is_shown_is_no_zero_answer():
    decisive = audit_solver(BUGS["twenty_times_lambda2"][0], progress=only("equal", "weak")).decisive
    assert np.count_nonzero(np.concatenate(decisive.answer, axis=1)) >= 4


@pytest.mark.parametrize("factor", [lambda rng: 5, lambda rng: rng.uniform(1.5, 6)])
def test_too_large_a_penalty_is_never_called_an_early_stop(factor):
    def solver(grams, labels, l1, l2, l3):
        rng = np.random.default_rng(len(labels[0]))
        return own.mtmk(grams, labels, l1, factor(rng) * l2, factor(rng) * l3, tol=1e-3, method="bcgd")

    audit = audit_solver(solver, progress=only("one task", "weak"))
    assert audit.verdict == "fail"
    assert "stopped early" not in str(audit)


def test_a_wrong_factor_is_named_although_the_solver_is_inexact_too():
    def solver(grams, labels, l1, l2, l3):
        return [0.96 * a for a in own.mtmk(grams, labels, l1, 5 * l2, 5 * l3)]

    def no_lambda1(families):
        return [f for f in only("equal tasks", "weak")(families) if "λ1" not in f.regime]

    assert "every λ off by a factor of about 5" in audit_solver(solver, progress=no_lambda1).diagnosis


def test_correct_solvers_pass_and_the_report_says_so():
    audits = dict(own.audit_own()) | {
        "<b>CVXPY</b>": audit_solver(cvxpy_solver.solve, progress=lambda f: f[::3])
    }
    assert all(audits.values()), audits
    audits["zero"] = audit_solver(
        lambda grams, *_: [np.zeros(np.shape(t)[:2]) for t in grams], progress=only("weak")
    )
    section = report.section(audits)
    assert section.findings[0].startswith("zero: fail")
    assert "5 of 6 solvers pass" in section.findings[1]
    assert "<b>" not in section.body


def test_an_independent_kos_solver_passes():
    def solver(X, y, sigma2, gamma, lam):
        n, squares = len(y), (X[:, None] - X) ** 2 / sigma2
        z, C = (y - y.mean()) / y.std(), np.eye(n) - 1 / n

        def objective(w):
            A = C @ np.exp(-squares @ w**2) @ C
            alpha = np.linalg.solve(A + n * gamma * np.eye(n), z)
            return np.mean((z - A @ alpha) ** 2) + gamma * alpha @ A @ alpha + lam * w.sum()

        return minimize(objective, np.ones(X.shape[1]), method="L-BFGS-B", bounds=Bounds(0, 1), tol=1e-12).x

    audit = audit_solver(solver, model="sparse-kos")
    assert audit, str(audit)


def test_a_failure_is_shrunk_to_what_causes_it():
    def solver(grams, labels, *lambdas):
        assert len(grams) < 2 or len(grams[0]) < 3
        return own.mtmk(grams, labels, *lambdas)

    problem = audit_solver(solver, progress=only("must leave")).decisive.case.problem
    assert (problem.sizes, problem.n_kernels) == ([2, 2], 3)


def test_the_kinds_that_passed_are_named():
    audit = audit_solver(BUGS["four_decimals"][0], progress=only("unequal", "scales"))
    assert "unequal tasks" in audit.passed_kinds
    assert "scales 1e12 apart" not in audit.passed_kinds


def test_a_solver_is_judged_on_what_it_does_not_decline():
    def lasso_only(grams, labels, l1, l2, l3):
        if l1 or l3:
            raise NotImplementedError
        return own.mtmk(grams, labels, l1, l2, l3)

    def nothing(*_):
        raise NotImplementedError

    audit = audit_solver(lasso_only)
    assert audit
    assert audit.declined == ["λ3", "λ2+λ3", "λ1+λ2", "λ1+λ3", "λ1+λ2+λ3"]
    assert sum(trial.regime == "λ3" for trial in audit.trials) == 3  # and then it is no longer asked
    assert audit_solver(nothing).verdict == "inconclusive"


def test_a_flaky_solver_fails():
    calls = iter(range(10**6))
    assert (
        audit_solver(
            lambda *problem: None if next(calls) == 2 else own.mtmk(*problem), progress=only("weak")
        ).verdict
        == "fail"
    )


def test_the_seed_fixes_the_problems():
    def result(seed):
        return summary(audit_solver(BUGS["half_lambda3"][0], seed=seed, progress=lambda cells: cells[:4]))

    assert result(1) == result(1)
    assert result(1)["trials"] != result(2)["trials"]


def diagnosis_of(case, alpha):
    trial = Trial(case, alpha, case.judge(alpha, 1e-4))
    assert trial.judgement.verdict == "fail"
    return diagnose(models.find("mtmk"), [trial])


@pytest.mark.parametrize(
    "name",
    ["w_for_w_squared", "summed_loss", "pooled_mean", "half_lambda3", "groups_by_task", "three_sweeps"],
)
def test_one_answer_is_enough_for_a_diagnosis(make_case, name):
    case, (solver, _, cause) = make_case(), BUGS[name]
    assert cause in diagnosis_of(case, solver(*case.arguments))


@pytest.mark.parametrize("seed", range(3))
def test_no_diagnosis_where_none_fits(make_case, seed):
    case, rng = make_case(seed=seed), np.random.default_rng(seed)
    for size in 0.1, 10, 1e300:
        assert diagnosis_of(case, [a + size * rng.normal(size=a.shape) for a in case.best()["alpha"]]) is None
    assert diagnosis_of(case, [0 * a for a in case.best()["alpha"]]) is None
