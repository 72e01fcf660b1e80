import cvxpy as cp
import numpy as np

from mtmk_verify.audit.convex import model
from mtmk_verify.audit.cvx import multi_kernel
from mtmk_verify.audit.cvx.multi_kernel import Grams, Vectors
from mtmk_verify.audit.problems import tasks
from mtmk_verify.audit.problems.families import Values
from mtmk_verify.solver.objective import Penalty


def _with_weights(problem: Values, seed: int) -> Values:
    """Whole, fractional and zero weights. The first two rows, one of each class, always count."""
    rngs = (np.random.default_rng([seed, t]) for t in range(len(problem["labels"])))
    weights = [
        np.r_[1, 2, rng.choice([0, 0.5, 1, 3], len(y))][: len(y)] for rng, y in zip(rngs, problem["labels"])
    ]
    return {"grams": problem["grams"], "labels": problem["labels"], "weights": weights, **problem}


@model("mtmk-weighted", tasks.supply(_with_weights))
def mtmk_weighted(
    grams: Grams, labels: Vectors, weights: Vectors, lambda1: float, lambda2: float, lambda3: float
) -> cp.Problem:
    """Σ_ti w_ti log(1 + exp(−y_ti Σ_m f_mti)) + Σ_m (λ1 |f_m|_n + λ2 |f_m|_H + λ3 |f_m|_H²), where each
    task's weights are scaled to a sum of 1, and |f_m|_n² = Σ_ti w_ti f_mti²."""
    return multi_kernel.problem(grams, labels, Penalty(lambda1, lambda2, lambda3), weights=weights)
