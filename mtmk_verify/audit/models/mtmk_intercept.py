import cvxpy as cp

from mtmk_verify.audit.convex import model
from mtmk_verify.audit.cvx import multi_kernel
from mtmk_verify.audit.cvx.multi_kernel import Grams, Vectors
from mtmk_verify.audit.problems import tasks
from mtmk_verify.solver.objective import Penalty


@model("mtmk-intercept", tasks.supply())
def mtmk_intercept(
    grams: Grams, labels: Vectors, lambda1: float, lambda2: float, lambda3: float
) -> cp.Problem:
    """Σ_t mean_i log(1 + exp(−y_ti (Σ_m f_mti + intercept_t)))
    + Σ_m (λ1 |f_m|_n + λ2 |f_m|_H + λ3 |f_m|_H²)."""
    b, penalty = cp.Variable(len(labels), name="intercept"), Penalty(lambda1, lambda2, lambda3)
    return multi_kernel.problem(grams, labels, penalty, lambda t, y, f: multi_kernel.logistic(t, y, f + b[t]))
