"""Users' own models."""

import runpy
import shlex
import subprocess
import sys

import cvxpy as cp
import numpy as np
import pytest
from hypothesis import strategies as st
from scipy.special import softmax

import mtmk_verify as mv
from mtmk_verify.audit.convex import model
from mtmk_verify.audit.formats import summary
from mtmk_verify.errors import InputError
from mtmk_verify.report import audit as report

n, p = mv.strategies.size("n", 2, 8), mv.strategies.size("p", 1, 5)
VECTOR, MATRIX, SCALE = mv.strategies.arrays(n), mv.strategies.arrays((n, p)), mv.strategies.scales(0.01, 1)


def audit(solver, chosen, **options):
    return mv.audit_solver(solver, model=chosen, examples=1, **options)


@model("ridge", X=MATRIX, y=VECTOR, alpha=SCALE)
def ridge(X, y, alpha):
    w, b = cp.Variable(X.shape[1], name="w"), cp.Variable(name="b")
    return cp.Problem(cp.Minimize(cp.sum_squares(y - X @ w - b) + alpha * cp.sum_squares(w)))


def solve_ridge(X, y, alpha):
    centred = X - X.mean(axis=0)
    w = np.linalg.solve(centred.T @ centred + alpha * np.eye(X.shape[1]), centred.T @ y)
    return {"w": w, "b": y.mean() - X.mean(axis=0) @ w}


@model("least squares", X=MATRIX, y=VECTOR)
def least_squares(X, y):
    """Its optimum is often zero, with many minimisers."""
    return cp.Problem(cp.Minimize(cp.sum_squares(y - X @ cp.Variable(X.shape[1]))))


@model("entropy", c=VECTOR, heat=SCALE)
def entropy(c, heat):
    """A maximum under a constraint, of either sign, with a domain."""
    x = cp.Variable(len(c), name="x")
    return cp.Problem(cp.Maximize(c @ x + heat * cp.sum(cp.entr(x))), [cp.sum(x) == 1])


@model("quadratic", b=VECTOR, offset=st.sampled_from([0.0, 1e6]))
def quadratic(b, offset):
    """Its optimum is negative, or zero at the origin, or swamped by a constant."""
    x = cp.Variable(len(b), name="x", nonneg=True)
    return cp.Problem(cp.Minimize(cp.sum_squares(x) / 2 - b @ x + offset))


@model("nearest", A=mv.strategies.arrays((p, p)))
def nearest(A):
    S = cp.Variable(A.shape, name="S", PSD=True)
    return cp.Problem(cp.Minimize(cp.sum_squares(S - A)))


def clip_eigenvalues(A, low=0.0):
    values, vectors = np.linalg.eigh((A + A.T) / 2)
    return vectors * values.clip(low) @ vectors.T


def far_minimiser(X, y):
    ones = np.ones(X.shape[1])
    return np.linalg.pinv(X, 1e-12) @ (y - X @ ones) + ones


@pytest.mark.parametrize(
    ("chosen", "solver"),
    [
        (ridge, lambda alpha, y, X: solve_ridge(X, y, alpha)),
        (least_squares, far_minimiser),
        (entropy, lambda c, heat: softmax(c / heat)),
        (quadratic, lambda b, offset: b.clip(0) - 1e-10),
        (nearest, clip_eigenvalues),
    ],
)
def test_a_right_solver_passes(chosen, solver):
    result = audit(solver, chosen)
    assert result, str(result)
    assert len(result.trials) > 40


@pytest.mark.parametrize(
    ("chosen", "solver", "fault", "cause"),
    [
        (
            ridge,
            lambda X, y, alpha: solve_ridge(X, y, 20 * alpha),
            "suboptimal",
            "alpha off by a factor of 20.",
        ),
        (ridge, lambda X, y, alpha: solve_ridge(X, y, len(y) * alpha), "suboptimal", "factor of (rows of X)"),
        (ridge, lambda X, y, alpha: solve_ridge(X, y, alpha) | {"b": y.mean()}, "suboptimal", None),
        (ridge, lambda X, y, alpha: solve_ridge(X, y, alpha)["w"], "malformed", None),
        (least_squares, lambda X, y: 0.97 * far_minimiser(X, y), "suboptimal", None),
        (entropy, lambda c, heat: softmax(c / heat / 3), "suboptimal", "heat off by a factor of 3."),
        (entropy, lambda c, heat: 1.01 * softmax(c / heat), "infeasible", None),
        (quadratic, lambda b, offset: b, "infeasible", None),
        (quadratic, lambda b, offset: b.clip(0) * (0.9 if offset else 1), "suboptimal", None),
        (nearest, lambda A: clip_eigenvalues(A, -0.01), "infeasible", None),
    ],
)
def test_a_wrong_solver_fails_with_the_right_cause_or_none(chosen, solver, fault, cause):
    result = audit(solver, chosen)
    assert (result.verdict, result.decisive.judgement.fault) == ("fail", fault)
    assert result.diagnosis is None if cause is None else cause in result.diagnosis


@pytest.mark.parametrize("unit", [1e-12, 1e-6, 1e6])
@pytest.mark.parametrize("expanded", [False, True])
def test_units_never_turn_a_wrong_answer_into_a_pass(unit, expanded):
    @model("threshold", y=VECTOR, t=SCALE)
    def threshold(y, t):
        x = cp.Variable(len(y))
        fit = cp.sum_squares(x) / 2 - y @ x if expanded else cp.sum_squares(x - y) / 2
        return cp.Problem(cp.Minimize(fit + t * cp.norm1(x)))

    def verdict(x):
        problem = {"y": unit * np.array([1, 0.2, -0.7]), "t": unit * 0.3}
        return mv.audit_answer(problem, {"x": unit * np.array(x)}, model=threshold).verdict

    assert verdict([0.7, 0, -0.4]) in (["pass"] if unit > 1e-9 else ["pass", "inconclusive"])
    assert verdict([0.6, 0, -0.3]) in (["fail"] if unit > 1e-9 else ["fail", "inconclusive"])


def test_a_failure_is_shrunk():
    def solver(X, y, alpha):
        assert X.shape[1] < 3
        return solve_ridge(X, y, alpha)

    assert audit(solver, ridge).decisive.case.values["X"].size <= 9


def test_state_between_calls_is_found():
    first = {}
    result = audit(lambda X, y, alpha: first.setdefault(X.tobytes(), solve_ridge(X, y, alpha)), ridge)
    assert "keeps state" in result.diagnosis


def test_problems_with_no_optimum_are_left_out_or_inconclusive():
    @model("half line", c=st.floats(-1, 1).filter(lambda c: abs(c) > 0.1))
    def half_line(c):
        x = cp.Variable(name="x")
        return cp.Problem(cp.Minimize(c * x), [x >= 1])

    result = audit(lambda c: 1, half_line)
    assert result
    assert "no optimum" in str(result)
    unbounded = mv.audit_answer({"c": -0.5}, {"x": 1}, model=half_line)
    assert (unbounded.verdict, "unbounded" in unbounded.reason) == ("inconclusive", True)


def test_a_doubtful_reference_is_inconclusive():
    result = audit(solve_ridge, ridge, tol=1e-17, progress=lambda families: families[2:3])
    assert result.verdict == "inconclusive"
    problem = {"X": np.eye(3), "y": np.arange(3), "alpha": 0.3}
    assert mv.audit_answer(problem, solve_ridge(**problem), model=ridge, tol=1e-17).verdict == "inconclusive"


@pytest.mark.parametrize("shape", [(4, 1), (1, 3), (1, 1)])
def test_dropped_axes_and_boxed_scalars(shape):
    X, y = np.arange(1.0, 1 + np.prod(shape)).reshape(shape), np.cos(np.arange(shape[0]))
    problem = {"X": X.squeeze().tolist(), "y": y.squeeze().tolist(), "alpha": [1]}
    assert (
        mv.audit_answer(problem, solve_ridge(X, y, 1), model=ridge).decisive.case.values["X"].shape == shape
    )
    with pytest.raises(InputError, match="shapes do not agree"):
        mv.audit_answer(problem | {"y": [1, 2, 3, 4, 5]}, {"w": 0, "b": 0}, model=ridge)


def test_the_draws_cover_the_strategies_and_depend_on_the_seed_alone(tmp_path, monkeypatch):
    def result(seed):
        return audit(solve_ridge, ridge, seed=seed)

    monkeypatch.chdir(tmp_path)
    first = result(1)
    assert first.sizes == {"rows of X": (2, 8), "columns of X": (1, 5)}
    x = np.concatenate([t.case.values["X"].ravel() for t in first.trials if t.kind == "generic entries"])
    assert np.histogram(x, 4, (-1, 1))[0].min() > len(x) / 8
    (tmp_path / "some_constants.py").write_text("A, B = 0.123, 0.777")
    monkeypatch.syspath_prepend(tmp_path)
    __import__("some_constants")
    assert summary(result(1)) == summary(first) != summary(result(2))
    assert not (tmp_path / ".hypothesis").exists()


@pytest.mark.parametrize(
    ("build", "words"),
    [
        (lambda y: cp.Problem(cp.Maximize(cp.norm(cp.Variable(2)))), "convex"),
        (lambda y: cp.Problem(cp.Minimize(cp.abs(cp.Variable(integer=True)))), "integer"),
        (lambda y: cp.Problem(cp.Minimize(cp.abs(cp.Variable() - cp.Variable()))), "a name"),
        (lambda y: cp.Minimize(0), "cvxpy.Problem"),
        (lambda y: y[99], "IndexError"),
        (lambda y, z: None, "do not match"),
    ],
)
def test_a_bad_model_is_bad_input(build, words):
    with pytest.raises(InputError, match=words):
        audit(lambda y: y, model("bad", y=VECTOR)(build))


def test_a_model_file_with_a_program_and_saved_answers(examples, tmp_path):
    name = f"{examples}/own_model.py:nonnegative_ridge"
    (tmp_path / "ones.py").write_text(
        "import json, sys\n"
        "X = json.load(open(sys.argv[1]))['X']\n"
        "json.dump({'w': [1] * len(X[0])}, open(sys.argv[2], 'w'))"
    )
    command = shlex.join([sys.executable, "-S", str(tmp_path / "ones.py")])
    result = mv.audit_solver(command=command, model=name, examples=1, out=tmp_path, progress=lambda f: f[2:3])
    assert result.verdict == "fail"
    rerun = [sys.executable, "-m", "mtmk_verify", *shlex.split(result.rerun)[1:]]
    assert subprocess.run(rerun, cwd=tmp_path, capture_output=True).returncode == 1
    problem = result.saved / "problem.json"
    assert mv.audit_answer(problem, result.saved / "reference.json", model=name)
    assert audit(runpy.run_path(str(examples / "own_model.py"))["solve"], name, problem=problem)
    with pytest.raises(InputError, match="--model"):
        mv.audit_answer(problem, result.saved / "reference.json")
    page = report.write(result, "<b>me</b>", tmp_path).read_text()
    assert "&lt;b&gt;me" in page and "<b>me" not in page
    assert "w ≥ 0" in page


def test_an_edit_to_a_module_that_the_model_imports_is_seen(tmp_path):
    (tmp_path / "m.py").write_text(
        "import cvxpy as cp, mtmk_verify as mv, audit_target\n"
        "@mv.model('m', a=mv.strategies.scales())\n"
        "def m(a): return cp.Problem(cp.Minimize(a + cp.abs(cp.Variable(name='x') - audit_target.X)))"
    )
    for text, verdict in ("X = 1", "pass"), ("X = 22", "fail"):
        (tmp_path / "audit_target.py").write_text(text)
        assert mv.audit_answer({"a": 1}, {"x": 1}, model=f"{tmp_path}/m.py:m").verdict == verdict
