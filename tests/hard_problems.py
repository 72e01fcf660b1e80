"""Seeded random problems that mix the cases known to break solvers of this kind."""

import contextlib
import runpy
import warnings
from pathlib import Path

import cvxpy
import numpy as np

import mtmk_verify as mv

KINDS = "low-rank", "gaussian", "wide", "uncentred", "collinear", "zero", "constant", "copy"
TOO_COARSE = "certified from the features, but not from their Gram matrices"


def features(rng, kind, X, earlier):
    n = len(X)
    if kind == "gaussian":
        values, vectors = np.linalg.eigh(mv.kernels.Gaussian(10 ** rng.uniform(-3, 1))(X, X))
        return vectors[:, values > 1e-10] * np.sqrt(values[values > 1e-10])
    if kind in ("zero", "constant"):
        return np.full((n, 1), float(kind == "constant"))
    if kind in ("copy", "collinear") and earlier:
        F = earlier[rng.integers(len(earlier))]
        return F if kind == "copy" else F + 1e-4 * np.sin(X @ rng.normal(size=(3, F.shape[1])))
    width = 2 * n if kind == "wide" else rng.integers(1, 5)
    return np.tanh(X @ rng.normal(size=(3, width))) + (100 if kind == "uncentred" else 0)


def draw(seed, extreme=True):
    """Features `[t][m]`, labels and a penalty. `extreme` adds scales 1e12 apart and tiny penalties."""
    rng = np.random.default_rng(seed)
    T, M = rng.integers(1, 5), rng.integers(1, 7)
    kinds = rng.choice(KINDS if extreme else [kind for kind in KINDS if kind != "uncentred"], M)
    scales = 10.0 ** (rng.choice([-6, -3, 0, 3, 6], M) if extreme and rng.random() < 0.3 else np.zeros(M))
    grid, labels = [], []
    for _ in range(T):
        n = rng.choice([1, 2, 5, 12, 30, 60])
        X = rng.normal(size=(n, 3))
        if rng.random() < 0.3:
            X = X[rng.integers(n // 2 + 1, size=n)]  # repeated rows
        row = []
        for kind in kinds:
            row.append(features(rng, kind, X, row))
        grid.append([F * np.sqrt(scale) for F, scale in zip(row, scales)])
        noise, shift = rng.choice([0, 1, 10]), rng.choice([0, 0, 0, 2, 50])  # separable ... one class
        labels.append(np.where(X[:, 0] + shift + noise * rng.normal(size=n) > 0, 1.0, -1.0))
    top = mv.zero_threshold(mv.Problem.from_features(grid, labels)) or 1.0
    lambda1, lambda2, lambda3 = 10 ** rng.uniform(-6 if extreme else -2, 0, 3)
    on1, on2, on3 = [(0, 1, 0), (0, 0, 1), (0, 1, 1), (1, 1, 0), (1, 0, 1), (1, 1, 1)][seed % 6]
    return grid, labels, mv.Penalty(0.3 * on1 * lambda1, on2 * lambda2 * top, 0.1 * on3 * lambda3)


def grams(grid):
    return [[F @ F.T for F in row] for row in grid]


def objective(grid, labels, penalty, alpha, rounded=False):
    """(B.2) in extended precision and with no code of the product, from F or from the `rounded` FF'."""
    loss, empirical, rkhs = 0, np.zeros(len(grid[0]), np.longdouble), np.zeros(len(grid[0]), np.longdouble)
    for row, y, a in zip(grid, labels, alpha):
        a = np.asarray(a, np.longdouble)
        weights = [F.T @ a_m for F, a_m in zip(row, a)]
        parts = np.array([(F @ F.T) @ a_m if rounded else F @ w for F, w, a_m in zip(row, weights, a)])
        loss += np.logaddexp(0, -y * parts.sum(axis=0)).mean()
        empirical += (parts**2).mean(axis=1)
        rkhs += np.maximum((parts * a).sum(axis=1), 0) if rounded else [w @ w for w in weights]
    norms = penalty.lambda1 * np.sqrt(empirical) + penalty.lambda2 * np.sqrt(rkhs) + penalty.lambda3 * rkhs
    return float(loss + norms.sum())


def clarabel(grid, labels, penalty):
    """The objective of CVXPY's answer."""
    solve = runpy.run_path(str(Path(__file__).parents[1] / "examples" / "cvxpy_solver.py"))["solve"]
    with warnings.catch_warnings(action="ignore"):
        return objective(grid, labels, penalty, solve(grams(grid), labels, **vars(penalty)))


def faults(seed):
    """What is wrong with our answers to one problem, given as Gram matrices and as features.

    TOO_COARSE alone is no fault: the Gram matrices lack the digits, and the solver has said so.
    """
    grid, labels, penalty = draw(seed)
    problems = mv.Problem(grams(grid), labels), mv.Problem.from_features(grid, labels)
    with warnings.catch_warnings(record=True, action="always") as caught:
        solutions = [mv.solve(problem, penalty) for problem in problems]
    coarse = any("rounding in the Gram matrices" in str(warning.message) for warning in caught)
    values = [objective(grid, labels, penalty, s.alpha, rounded=s is solutions[0]) for s in solutions]
    with contextlib.suppress(cvxpy.SolverError, TypeError):  # Clarabel gives up on a few
        values.append(clarabel(grid, labels, penalty))
    found = [f"it warns: {w.message}" for w in caught if w.category is not mv.ConvergenceWarning]
    # Rounding FF' changes the problem itself a little, which shows when coefficients reach 1e9.
    bounds = min(values) * (1 + 1e-7), min(values[1:]) * (1 + 1e-9)
    for solution, value, bound in zip(solutions, values, bounds):
        if not solution.converged:
            found.append(TOO_COARSE if coarse and solution is solutions[0] else "not certified")
        if (
            not value * (1 - 1e-7)
            <= solution.certificate.primal
            <= value * (1 + 1e-7) + solution.certificate.gap
        ):
            found.append(f"the primal value is off by {solution.certificate.primal / value - 1:.1e}")
        if not solution.certificate.dual <= bound:
            found.append(
                f"the dual value is above a known point by {solution.certificate.dual / bound - 1:.1e}"
            )
    return found
