"""Whole audits: planted bugs are caught with the right cause or none, and correct solvers pass."""

from functools import partial

import cvxpy_solver
import numpy as np
import pytest
from planted_bugs import BUGS
from scipy.optimize import Bounds, minimize

from mtmk_verify.audit import own, run
from mtmk_verify.audit.diagnosis import diagnose
from mtmk_verify.audit.formats import summary
from mtmk_verify.audit.run import audit_answer
from mtmk_verify.audit.verdict import Trial
from mtmk_verify.report import audit as report

pytestmark = pytest.mark.filterwarnings("ignore")  # broken solvers warn
audit_solver = partial(run.audit_solver, examples=1)


@pytest.mark.parametrize("name", BUGS)
def test_a_planted_bug_is_caught(name, tmp_path):
    solver, model, cause = BUGS[name]
    # A part of the audit keeps this quick: the easy kinds come first. The benchmark runs all of it.
    part = slice(None, None, 2) if model == "sparse-kos" else slice(18) if cause else slice(None, None, 3)
    audit = audit_solver(solver, model=model, out=tmp_path, progress=lambda cells: cells[part])
    assert audit.verdict == "fail"
    assert not audit
    assert audit.diagnosis is None if cause is None else cause in audit.diagnosis
    problem = audit.saved / "problem.json"
    assert audit_solver(solver, problem=problem).verdict == "fail"
    assert audit_answer(problem, audit.saved / "reference.json").verdict == "pass"


def test_correct_solvers_pass_and_the_report_says_so():
    audits = dict(own.audit_own()) | {"<b>CVXPY</b>": audit_solver(cvxpy_solver.solve)}
    assert all(audits.values()), audits
    audits["zero"] = audit_solver(lambda grams, *_: [np.zeros(np.shape(task)[:2]) for task in grams])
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

    problem = audit_solver(solver).decisive.case.problem
    assert (problem.sizes, problem.n_kernels) == ([2, 2], 3)


def test_the_kinds_that_passed_are_named():
    audit = audit_solver(BUGS["four_decimals"][0])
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
    assert audit_solver(nothing).verdict == "inconclusive"


def test_a_flaky_solver_fails():
    calls = iter(range(10**6))
    assert audit_solver(lambda *problem: None if next(calls) == 2 else own.mtmk(*problem)).verdict == "fail"


def test_the_seed_fixes_the_problems():
    def result(seed):
        return summary(audit_solver(BUGS["half_lambda3"][0], seed=seed, progress=lambda cells: cells[:4]))

    assert result(1) == result(1)
    assert result(1)["trials"] != result(2)["trials"]


def diagnosis_of(case, alpha):
    trial = Trial(case, alpha, case.judge(alpha, 1e-4))
    assert trial.judgement.verdict == "fail"
    return diagnose([trial])


@pytest.mark.parametrize(
    "name",
    ["w_for_w_squared", "summed_loss", "pooled_mean", "half_lambda3", "groups_by_task", "three_sweeps"],
)
def test_one_answer_is_enough_for_a_diagnosis(make_case, name):
    case, (solver, _, cause) = make_case(), BUGS[name]
    assert cause in diagnosis_of(case, solver(*case.arguments))


@pytest.mark.parametrize("seed", range(5))
def test_no_diagnosis_where_none_fits(make_case, seed):
    case, rng = make_case(seed=seed), np.random.default_rng(seed)
    for size in 0.1, 10, 1e300:
        assert diagnosis_of(case, [a + size * rng.normal(size=a.shape) for a in case.best()]) is None
    assert diagnosis_of(case, [0 * a for a in case.best()]) is None
