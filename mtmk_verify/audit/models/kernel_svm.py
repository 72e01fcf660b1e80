import cvxpy as cp
import numpy as np

from mtmk_verify.audit.convex import model
from mtmk_verify.audit.cvx.variables import Expansion
from mtmk_verify.audit.problems import designs
from mtmk_verify.audit.problems.families import short
from mtmk_verify.errors import InputError


@model(
    "kernel-svm",
    designs.supply(lambda d: {"K": d.gram, "y": d.labels, "C": short(1 / d.penalty(4 * d.diagonal))}),
)
def kernel_svm(K: np.ndarray, y: np.ndarray, C: float) -> cp.Problem:
    """c'Kc/2 + C Σ_i max(0, 1 − y_i (Kc + b)_i), for labels of ±1. In the dual's terms, c_i = y_i α_i."""
    if np.any(np.abs(y) != 1):
        raise InputError("the labels y must be +1 or -1.")
    c, b = Expansion.of([K], "c"), cp.Variable(name="b")
    hinge = cp.pos(1 - cp.multiply(y, c.functions[0] + b))
    return cp.Problem(cp.Minimize(cp.sum_squares(c.weights[0]) / 2 + C * cp.sum(hinge)))
