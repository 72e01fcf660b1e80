import cvxpy as cp
import numpy as np

from mtmk_verify.audit.convex import model
from mtmk_verify.audit.problems import designs


@model("lasso", designs.supply(lambda d: {"X": d.X, "y": d.y, "alpha": d.penalty(d.correlation)}))
def lasso(X: np.ndarray, y: np.ndarray, alpha: float) -> cp.Problem:
    """|y − Xw|²/(2n) + alpha |w|₁, with no intercept."""
    w = cp.Variable(X.shape[1], name="w")
    return cp.Problem(cp.Minimize(cp.sum_squares(y - X @ w) / (2 * len(y)) + alpha * cp.norm1(w)))
