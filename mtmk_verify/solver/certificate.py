"""The duality gap of anybody's coefficients. This module knows no solver.

For any p in [0, 1], put u_ti = w_ti y_ti p_ti and δ_m = |shrink(Φ_m'u)|. With H the binary entropy,

    D(p) = Σ_ti w_ti H(p_ti) - Σ_m (δ_m - λ2)₊²/(4 λ3) ≤ min P,

where the last sum vanishes once p is scaled by λ2/max δ. We take p = sigmoid(-yf).
`evaluate` gives the gap for the factors, and `as_given` widens it to hold for the Gram matrices themselves.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mtmk_verify.solver.linear.design import Design
from mtmk_verify.solver.linear.factors import EPS
from mtmk_verify.solver.objective import Penalty, loss, misses, shrink
from mtmk_verify.solver.problem import ByTask, Problem
from mtmk_verify.solver.rounding import hidden_cost, hidden_scores, slippage

FAULT = 1e-9  # a dual value this far above the primal, relatively, is more than rounding
ENTERING = 1 + 1e-13  # a kernel is wanted once δ_m/λ2 exceeds this
HARMLESS_NOISE = 3e-4  # of the objective: about half the digits of float32


@dataclass(frozen=True)
class Certificate:
    """dual ≤ the least objective ≤ primal.

    Attributes:
        primal: The objective of the coefficients, with an allowance for rounding in the Gram matrices.
        dual: A lower bound on the objective of any coefficients.
    """

    primal: float
    dual: float

    @property
    def gap(self) -> float:
        """primal - dual, and never below zero."""
        return max(self.primal - self.dual, 0.0)

    @property
    def relative_gap(self) -> float:
        """gap/primal, but never below the rounding unit."""
        return max(1 - self.dual / self.primal, EPS) if self.primal else EPS


@dataclass(frozen=True)
class Candidate:
    """Coefficients with all that their certificate computes."""

    beta: np.ndarray
    f: np.ndarray
    p: np.ndarray
    u: np.ndarray
    scores: np.ndarray  # Φ'u
    z: np.ndarray  # shrink(Φ'u)
    delta: np.ndarray  # (M,) |z_m|
    norms: np.ndarray  # (M,) |β_m|
    active: np.ndarray  # (M,) kernels in use
    wanted: np.ndarray  # (M,) kernels out of use that would lower the objective
    certificate: Certificate  # for the factors

    def only(self, design: Design, keep: np.ndarray) -> "Candidate":
        """The same in the coordinates of `design.select(keep)`, which must hold all active kernels."""
        if keep.all():
            return self
        at = keep[design.kernel]
        by_coordinate = self.beta[at], self.f, self.p, self.u, self.scores[at], self.z[at]
        by_kernel = self.delta[keep], self.norms[keep], self.active[keep], self.wanted[keep]
        return Candidate(*by_coordinate, *by_kernel, self.certificate)


def evaluate(design: Design, penalty: Penalty, beta: np.ndarray, known: Candidate | None = None) -> Candidate:
    """β and its certificate. `known` is the same β under another penalty, which saves the products with Φ."""
    norms = known.norms if known else design.norms(beta)
    active = norms != 0
    f = known.f if known else design.apply(beta, active)
    p = misses(design, f)
    u = design.weight * design.y * p
    scores = known.scores if known else design.adjoint(u)
    z = shrink(design, scores, penalty.lambda1)
    delta = design.norms(z)

    primal = loss(design, f) + penalty.value(design, beta, norms)
    dual = dual_value(design, penalty, p, delta)
    if dual > primal * (1 + FAULT):
        raise ArithmeticError(f"The dual value {dual} exceeds the primal {primal}: a fault in mtmk-verify.")
    wanted = ~active & (delta > penalty.lambda2 * ENTERING)
    certificate = Certificate(primal if primal < np.inf else np.inf, dual)
    return Candidate(beta, f, p, u, scores, z, delta, norms, active, wanted, certificate)


def dual_value(design: Design, penalty: Penalty, p: np.ndarray, delta: np.ndarray) -> float:
    """The best of D at 0, at p, and at p scaled."""

    def entropy(p: np.ndarray) -> float:
        return float(design.weight.dot(-p * np.log(p + 1e-320) - (1 - p) * np.log1p(-np.minimum(p, 1 - EPS))))

    dual = 0.0
    if penalty.lambda2:
        dual = max(dual, entropy(p * (penalty.lambda2 / max(delta.max(), penalty.lambda2))))
    if penalty.lambda3:
        excess = np.maximum(delta - penalty.lambda2, 0)
        dual = max(dual, entropy(p) - float(excess.dot(excess)) / (4 * penalty.lambda3))
    return dual


def as_given(design: Design, penalty: Penalty, point: Candidate, alpha: Sequence[np.ndarray]) -> Certificate:
    """The certificate of α, with Φ'α = β, for the Gram matrices and not only for their factors."""
    if not alpha:  # exact features, and β itself is the answer
        return point.certificate
    error, noise = hidden_scores(design, point.u, point.scores - point.z)
    primal = point.certificate.primal + hidden_cost(design, penalty, point.u, point.norms, alpha)
    primal += slippage(design, penalty, point.scores, point.norms, alpha)
    dual = dual_value(design, penalty, point.p, np.sqrt(point.delta**2 + error))
    if noise.any() and _sway(design, penalty, point, noise) > HARMLESS_NOISE * point.certificate.primal:
        dual = dual_value(design, penalty, point.p, np.sqrt(point.delta**2 + error + noise))
    return Certificate(primal if primal < np.inf else np.inf, dual)


def _sway(design: Design, penalty: Penalty, point: Candidate, noise: np.ndarray) -> float:
    """About how far the rounding of K's own entries could move the optimum, given its hidden scores.

    K is taken as it stands while that is harmless. Beyond that, K does not determine the answer.
    """
    with_the_kernels = point.norms.dot(np.sqrt(point.delta**2 + noise) - point.delta)
    without, alone = (dual_value(design, penalty, point.p, delta) for delta in (0 * noise, np.sqrt(noise)))
    return with_the_kernels + without - alone


def certify(problem: Problem, penalty: Penalty, alpha: ByTask) -> Certificate:
    """The objective of anybody's coefficients, and a lower bound on the least objective.

    Args:
        problem: The kernels, labels and weights.
        penalty: λ1, λ2 and λ3.
        alpha: `alpha[t]` has shape (M, n_t), and gives the functions f_mt = K_mt alpha[t][m].
    """
    design, alpha = problem.design(orthogonal=penalty.lambda1 > 0), problem.read(alpha)
    with np.errstate(over="ignore", invalid="ignore"):  # absurd coefficients get an infinite objective
        coef = problem.coef(alpha)
        point = evaluate(design, penalty, design.beta(coef))
        found = as_given(design, penalty, point, alpha)
        # Orthogonal coordinates omit functions that vanish on all rows that count. They still have a norm.
        norms = problem.design().norms(problem.design().beta(coef))
        omitted = penalty.rkhs_terms(norms) - penalty.rkhs_terms(point.norms)
    return Certificate(found.primal + omitted, found.dual) if omitted > 0 else found


def zero_threshold(problem: Problem, lambda1: float = 0.0) -> float:
    """The least λ2 at which the solution is zero, whatever λ3 is.

    Args:
        problem: The kernels, labels and weights.
        lambda1: The weight of the empirical norm.
    """
    design = problem.design(orthogonal=lambda1 != 0)
    return float(evaluate(design, Penalty(lambda1, 1.0), np.zeros(len(design.kernel))).delta.max())
