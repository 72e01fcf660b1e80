"""A model of one's own, with a right solver and a wrong one.

mtmk-verify audit --model examples/own_model.py:nonnegative_ridge --solver examples/own_model.py:solve
"""

import cvxpy as cp
import numpy as np
from scipy.optimize import nnls

import mtmk_verify as mv

n, p = mv.strategies.size("n", 2, 30), mv.strategies.size("p", 1, 8)


@mv.model(
    "nonnegative ridge",
    X=mv.strategies.arrays((n, p)),
    y=mv.strategies.arrays(n),
    alpha=mv.strategies.scales(0.01, 10),
)
def nonnegative_ridge(X, y, alpha):
    """|y − Xw|² + alpha |w|², over w ≥ 0."""
    w = cp.Variable(X.shape[1], name="w")
    return cp.Problem(cp.Minimize(cp.sum_squares(y - X @ w) + alpha * cp.sum_squares(w)), [w >= 0])


def solve(X, y, alpha):
    p = X.shape[1]
    return nnls(np.vstack([X, alpha**0.5 * np.eye(p)]), np.r_[y, np.zeros(p)])[0]


def clipped(X, y, alpha):
    """Wrong: ridge regression with its negative weights set to zero."""
    return np.linalg.solve(X.T @ X + alpha * np.eye(X.shape[1]), X.T @ y).clip(0)
