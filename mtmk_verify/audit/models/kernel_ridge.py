import cvxpy as cp
import numpy as np

from mtmk_verify.audit.convex import model
from mtmk_verify.audit.cvx.variables import Expansion
from mtmk_verify.audit.problems import designs


@model("kernel-ridge", designs.supply(lambda d: {"K": d.gram, "y": d.y, "alpha": d.penalty(d.diagonal)}))
def kernel_ridge(K: np.ndarray, y: np.ndarray, alpha: float) -> cp.Problem:
    """|y − Kc|² + alpha c'Kc."""
    c = Expansion.of([K], "c")
    return cp.Problem(cp.Minimize(cp.sum_squares(y - c.functions[0]) + alpha * cp.sum_squares(c.weights[0])))
