"""The duality gap of anybody's coefficients. This module knows no solver.

For any p in [0, 1], put u_ti = y_ti p_ti/n_t and δ_m = |shrink(Φ_m'u)|. With H the binary entropy,

    D(p) = Σ_t mean_i H(p_ti) - Σ_m (δ_m - λ2)₊²/(4 λ3) ≤ min P,

where the last sum vanishes once p is scaled by λ2/max δ. We take p = sigmoid(-yf).
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import entr, xlog1py

from mtmk_verify.solver.linear.design import Design
from mtmk_verify.solver.linear.factors import EPS
from mtmk_verify.solver.objective import Penalty, loss, misses, shrink
from mtmk_verify.solver.problem import Problem


@dataclass(frozen=True)
class Certificate:
    """dual ≤ the least objective ≤ primal."""

    primal: float
    dual: float

    @property
    def gap(self) -> float:
        return max(self.primal - self.dual, 0.0)

    @property
    def relative_gap(self) -> float:
        """gap/primal, but never below the rounding unit."""
        return max(1 - self.dual / self.primal, EPS) if self.primal else EPS


@dataclass(frozen=True)
class Point:
    """Coefficients with all that their certificate computes."""

    beta: np.ndarray
    f: np.ndarray
    z: np.ndarray  # shrink(Φ'u)
    delta: np.ndarray  # (M,) |z_m|
    active: np.ndarray  # (M,) kernels in use
    wanted: np.ndarray  # (M,) kernels out of use that would lower the objective
    certificate: Certificate


def evaluate(design: Design, penalty: Penalty, beta: np.ndarray) -> Point:
    f = design.apply(beta)
    p = misses(design, f)
    z = shrink(design, design.adjoint(design.weight * design.y * p), penalty.lambda1)
    delta = design.norms(z)

    def entropy(p: np.ndarray) -> float:
        return float(design.weight.dot(entr(p) - xlog1py(1 - p, -p)))

    dual = 0.0  # at p = 0
    if penalty.lambda2:
        dual = max(dual, entropy(p * (penalty.lambda2 / max(delta.max(), penalty.lambda2))))
    if penalty.lambda3:
        excess = np.maximum(delta - penalty.lambda2, 0)
        dual = max(dual, entropy(p) - float(excess.dot(excess)) / (4 * penalty.lambda3))
    primal = loss(design, f) + penalty.value(design, beta)
    if dual > primal * (1 + 1e-9):
        raise ArithmeticError(f"The dual value {dual} exceeds the primal {primal}: a fault in mtmk-verify.")
    active = design.sums(beta * beta) > 0
    wanted = ~active & (delta > penalty.lambda2 * (1 + 1e-13))
    return Point(beta, f, z, delta, active, wanted, Certificate(primal if primal < np.inf else np.inf, dual))


def certify(problem: Problem, penalty: Penalty, alpha: Any) -> Certificate:
    """The objective of the coefficients `alpha[t][m]`, and a lower bound on the least objective."""
    design = problem.design(orthogonal=penalty.lambda1 > 0)
    with np.errstate(over="ignore", invalid="ignore"):  # absurd coefficients get an infinite objective
        return evaluate(design, penalty, design.beta(problem.coef(alpha))).certificate


def zero_threshold(problem: Problem, lambda1: float = 0.0) -> float:
    """The least λ2 at which the solution is zero, whatever λ3 is."""
    design = problem.design(orthogonal=lambda1 != 0)
    return float(evaluate(design, Penalty(lambda1, 1.0), np.zeros(len(design.kernel))).delta.max())
