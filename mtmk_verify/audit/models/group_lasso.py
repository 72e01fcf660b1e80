import cvxpy as cp
import numpy as np

from mtmk_verify.audit.convex import model
from mtmk_verify.audit.problems import designs
from mtmk_verify.audit.problems.families import Values


def _arguments(d: designs.Regression) -> Values:
    column = np.arange(d.X.shape[1])
    groups = 3 * (column // 6) + np.array([0, 1, 1, 2, 2, 2])[column % 6]  # of one, two and three columns
    return {"X": d.X, "y": d.y, "groups": groups, "alpha": d.penalty(d.correlation)}


@model("group-lasso", designs.supply(_arguments))
def group_lasso(X: np.ndarray, y: np.ndarray, groups: np.ndarray, alpha: float) -> cp.Problem:
    """|y − Xw|²/(2n) + alpha Σ_g |w_g|₂, with column j in group groups[j], and no intercept."""
    w = cp.Variable(X.shape[1], name="w")
    penalty = sum(cp.norm(w[groups == g]) for g in np.unique(groups))
    return cp.Problem(cp.Minimize(cp.sum_squares(y - X @ w) / (2 * len(y)) + alpha * penalty))
