"""The shipped CVXPY models, against solvers that share no code with them."""

import shlex
import shutil

import numpy as np
import pytest
import sklearn_solvers

from mtmk_verify.audit import alterations, models
from mtmk_verify.audit.run import audit_answer, audit_solver
from mtmk_verify.solver.objective import Penalty
from mtmk_verify.solver.problem import Problem
from mtmk_verify.solver.solve import solve

pytestmark = pytest.mark.filterwarnings("ignore")


def group_descent(X, y, groups, alpha):
    w = np.zeros(X.shape[1])
    for _ in range(100):
        for g in np.unique(groups):
            block = X[:, groups == g]
            h = np.linalg.norm(block, 2) ** 2 / len(y)
            v = h * w[groups == g] + block.T @ (y - X @ w) / len(y)
            w[groups == g] = v * max(0, 1 - alpha / np.linalg.norm(v)) / h
    return w


def weighted(grams, labels, weights, *lambdas):
    return solve(Problem(grams, labels, weights=weights), Penalty(*lambdas)).alpha


RIGHT = {
    "lasso": sklearn_solvers.tight_lasso,
    "group-lasso": group_descent,
    "kernel-ridge": sklearn_solvers.kernel_ridge,
    "kernel-svm": sklearn_solvers.tight_svc,
    "mtmk-squared": sklearn_solvers.ridge,
    "mtmk-weighted": weighted,
    "mtmk-intercept": sklearn_solvers.tight_logistic_intercept,
}


def test_every_shipped_model_is_found_by_its_name():
    assert {models.find(name).name for name in models.names()} == {*RIGHT, "mtmk", "sparse-kos"}


@pytest.mark.parametrize("name", RIGHT)
def test_a_right_solver_passes_and_one_with_its_last_parameter_doubled_fails(name, tmp_path, monkeypatch):
    monkeypatch.setattr(alterations, "_kernels", lambda *_: ())  # slow here, and tested on MTMK

    def part(families):
        return [f for f in families if f.regime == "λ3"][:3] or families[:2]

    right = audit_solver(RIGHT[name], model=name, examples=1, progress=part)
    assert right, str(right)
    wrong = audit_solver(
        lambda *a: RIGHT[name](*a[:-1], 2 * a[-1]), model=name, examples=1, progress=part, out=tmp_path
    )
    assert "off by a factor of 2." in wrong.diagnosis
    assert audit_answer(wrong.saved / "problem.json", wrong.saved / "reference.json")
    assert audit_answer(wrong.saved / "problem.json", wrong.saved / "answer.json").verdict == "fail"


def test_the_weighted_model_agrees_with_our_solver_under_every_penalty():
    assert audit_solver(weighted, model="mtmk-weighted", examples=1, progress=lambda f: f[12:18])


def test_an_intercept_in_the_lasso_is_named():
    def solver(X, y, alpha):
        return sklearn_solvers.tight_lasso(X - X.mean(axis=0), y - y.mean(), alpha)

    assert "intercept" in audit_solver(solver, model="lasso", progress=lambda f: f[:4]).diagnosis


@pytest.mark.skipif(not shutil.which("Rscript"), reason="needs R, jsonlite and glmnet")
def test_glmnet(examples):
    command = shlex.join(["Rscript", str(examples / "glmnet.R")])
    audit = audit_solver(command=command, model="lasso", progress=lambda families: families[-4:-3])
    assert audit, str(audit)
