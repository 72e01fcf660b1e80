import cvxpy as cp

from mtmk_verify.audit.convex import model
from mtmk_verify.audit.cvx import multi_kernel
from mtmk_verify.audit.cvx.multi_kernel import Grams, Vectors
from mtmk_verify.audit.problems import tasks
from mtmk_verify.solver.objective import Penalty


@model("mtmk-squared", tasks.supply())
def mtmk_squared(grams: Grams, labels: Vectors, lambda1: float, lambda2: float, lambda3: float) -> cp.Problem:
    """Σ_t mean_i (y_ti − Σ_m f_mti)²/2 + Σ_m (λ1 |f_m|_n + λ2 |f_m|_H + λ3 |f_m|_H²), for labels of ±1."""
    penalty = Penalty(lambda1, lambda2, lambda3)
    return multi_kernel.problem(grams, labels, penalty, lambda t, y, f: cp.square(y - f) / 2)
