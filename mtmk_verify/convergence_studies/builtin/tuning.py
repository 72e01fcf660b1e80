"""Two ways to choose the penalty: the theorem's shape, and validation loss, which knows no rate."""

import math
from collections.abc import Callable

import numpy as np
from scipy.optimize import minimize

from mtmk_verify.convergence_studies.builtin.design import AdditiveDesign
from mtmk_verify.solver.objective import Penalty

CONSTANT = 0.2  # chosen by benchmarks/rate_constant.py, on data that no study uses
_BALANCE = 4.0  # the RKHS norm of a task at which the λ2 and λ3 terms of a validated elastic net are equal


def _penalty(model: str, lambda1: float, lambda2: float, lambda3: float) -> Penalty:
    return Penalty(lambda1 * (model != "group-lasso"), lambda2, lambda3 * (model == "elastic-net"))


def theory(model: str, cell: AdditiveDesign, constant: float) -> Penalty:
    """λ = n^(−1/(1+s)), λ1 = c √(λ (T + √T log M)), λ2 = λ1 √λ, and λ3 = λ for the elastic net.

    The group lasso leaves out the λ1 term, which many solvers lack.
    """
    lam = cell.n ** (-1 / (1 + cell.s))
    lambda1 = constant * math.sqrt(lam * (cell.T + math.sqrt(cell.T) * math.log(cell.M)))
    return _penalty(model, lambda1, lambda1 * math.sqrt(lam), lam)


def validation(
    model: str, T: int, null_level: Callable[[float], float], loss: Callable[[Penalty], float]
) -> Penalty:
    """The λ1 and λ2 = λ1 √λ of least `loss`, by a simplex search that is told neither s nor n.

    λ1 is measured in units of `null_level(λ)`, the least that would reject every kernel if the labels were
    coin flips. That straightens the valley of the loss, and keeps the search from badly overfitted solves.
    """

    def penalty(point: np.ndarray) -> Penalty:
        lam = 0.1 * math.exp(1.5 * point[1]) if len(point) > 1 else 1e4  # where the λ1 term is negligible
        lambda1 = null_level(lam) * math.exp(0.2 * point[0])
        lambda2 = lambda1 * math.sqrt(lam)
        return _penalty(model, lambda1, lambda2, lambda2 / (_BALANCE * math.sqrt(T)))

    simplex, bounds = [[-1, 0], [-2, 0], [-1, -1]], [(-20, 10), (-10, 3)]
    if model == "group-lasso":
        simplex, bounds = [[-1], [-2]], bounds[:1]
    options = {"initial_simplex": simplex, "xatol": 0.6, "fatol": math.inf, "maxfev": 30}
    best = minimize(
        lambda x: loss(penalty(x)), simplex[0], method="Nelder-Mead", bounds=bounds, options=options
    )
    return penalty(best.x)
