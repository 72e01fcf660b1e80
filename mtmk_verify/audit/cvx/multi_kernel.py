"""The MTMK objective in CVXPY, with its loss and its rows' weights left open for the variants."""

from collections.abc import Callable, Sequence

import cvxpy as cp
import numpy as np

from mtmk_verify.audit.cvx.variables import Expansion
from mtmk_verify.solver.objective import Penalty
from mtmk_verify.solver.problem import Problem

Vectors = Sequence[np.ndarray]  # one for each task
Grams = Sequence[Sequence[np.ndarray]]
Loss = Callable[
    [int, np.ndarray, cp.Expression], cp.Expression
]  # of the task, its labels and f; for each row


def logistic(task: int, y: np.ndarray, f: cp.Expression) -> cp.Expression:
    return cp.logistic(-cp.multiply(y, f))


def problem(
    grams: Grams, labels: Vectors, penalty: Penalty, loss: Loss = logistic, weights: Vectors | None = None
) -> cp.Problem:
    """Σ_t (weighted mean of the loss) + Σ_m (λ1 |f_m|_n + λ2 |f_m|_H + λ3 |f_m|_H²), over alpha."""
    shares = Problem(grams, labels, weights=weights).design().shares  # refuses bad data
    tasks = [Expansion.of(task, f"alpha[{t}]") for t, task in enumerate(grams)]
    terms = [
        w @ loss(t, y, cp.sum(task.functions)) for t, (w, y, task) in enumerate(zip(shares, labels, tasks))
    ]
    for m in range(len(grams[0])):
        beta = cp.hstack([task.weights[m] for task in tasks])
        if penalty.lambda1:
            values = [cp.multiply(np.sqrt(w), task.functions[m]) for w, task in zip(shares, tasks)]
            terms.append(penalty.lambda1 * cp.norm(cp.hstack(values)))
        if penalty.lambda2:
            terms.append(cp.norm(penalty.lambda2 * beta))
        if penalty.lambda3:
            terms.append(cp.sum_squares(penalty.lambda3**0.5 * beta))
    return cp.Problem(cp.Minimize(sum(terms)))
