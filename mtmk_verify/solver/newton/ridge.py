"""The inner problem of the default solver: the penalty with each norm replaced by a quadratic.

λ|x| is the least value of λ(|x|²/η + η)/2 over η ≥ 0. So with a size η for each norm of each kernel,
the problem splits into one ridge logistic regression for each task:

    J(η) = min over β of loss(Φβ) + β'Rβ/2 + Σ λη/2,    R = λ1 D²/η1 + λ2/η2 + 2 λ3.
"""

from dataclasses import dataclass

import numpy as np

from mtmk_verify.solver.linear.design import Design
from mtmk_verify.solver.newton import systems
from mtmk_verify.solver.objective import Penalty, loss, misses

ROUNDING = 1e-13  # of the objective
CLEAR = 0.2  # a fit ends once further steps could gain only this share of its distance from the value to beat
FLATTEST = 1e-12  # the least 1 - p in the curvature W = w p (1 - p)
MOST_STEPS = 50


@dataclass(frozen=True)
class RidgeFit:
    beta: np.ndarray
    value: float  # J(η), from above
    systems: list[systems.System]  # each task's last Newton system


def lambdas(penalty: Penalty) -> np.ndarray:
    """The weights of the norms in the penalty, as a column. Sizes have one row for each of them."""
    return np.array([weight for weight in (penalty.lambda2, penalty.lambda1) if weight]).reshape(-1, 1)


def touching_sizes(design: Design, penalty: Penalty, beta: np.ndarray) -> np.ndarray:
    """The sizes at which the quadratics touch the norms of β, which are those norms."""
    norms = [design.norms(beta)] if penalty.lambda2 else []
    norms += [design.norms(np.sqrt(design.spectrum) * beta)] if penalty.lambda1 else []
    return np.array(norms).reshape(len(norms), design.n_kernels)


def in_use(sizes: np.ndarray) -> np.ndarray:
    return np.logical_and.reduce(sizes > 0)


class Ridge:
    """R for the kernels of `design`, and its inverse C. Both are 0 for a kernel of size 0."""

    def __init__(self, design: Design, penalty: Penalty, sizes: np.ndarray) -> None:
        self.design, self.penalty, self.sizes = design, penalty, sizes
        self.used = in_use(sizes)
        self.terms = (self.used * lambdas(penalty) / np.where(self.used, sizes, 1)).take(
            design.kernel, axis=1
        )
        if penalty.lambda1:
            self.terms[-1] *= design.spectrum
        self.R = self.terms.sum(axis=0) + (2 * penalty.lambda3 * self.used).take(design.kernel)
        self.C = np.divide(1, self.R, out=np.zeros_like(self.R), where=self.R > 0)

    def fit(
        self, beta: np.ndarray, f: np.ndarray, centre: np.ndarray, to_beat: float, barred: set[type]
    ) -> RidgeFit:
        """Damped Newton steps from β, where f = Φβ, until it is clear how J(η) compares with `to_beat`.

        Each solves (Φ'WΦ + R) step = Φ'u - Rβ, where -u is the loss's gradient and W its Hessian in f.
        The first expands the loss at `centre`, a guess at the final f.
        """
        design, R, C = self.design, self.R, self.C
        fixed = float((lambdas(self.penalty) * self.sizes).sum()) / 2

        def objective(beta: np.ndarray, f: np.ndarray) -> float:
            return loss(design, f) + float((R * beta).dot(beta)) / 2 + fixed

        p, value, signed = misses(design, centre), objective(beta, f), design.weight * design.y
        for _ in range(MOST_STEPS):
            W = design.weight * p * np.maximum(1 - p, FLATTEST) + 1e-200
            u = signed * p
            pull, solvers = u - W * (f - centre), []
            step, change, t = np.empty_like(beta), np.empty_like(f), 1.0
            for task, rows, at in zip(design.tasks, design.rows, design.coordinates):
                solvers.append(systems.choose(task, W[rows], C[at], not self.penalty.lambda1, barred))
                step[at] = solvers[-1].solve(task.adjoint(pull[rows]) - R[at] * beta[at])
                change[rows] = task.apply(step[at])
            while t and not (trial := objective(beta + t * step, f + t * change)) <= value * (1 + ROUNDING):
                t = t / 4 if t > 1e-30 else 0
            if t:
                beta, f, value = beta + t * step, f + t * change, trial
            elif centre is f:
                break

            # How far the expansion missed says what further steps could gain.
            expected, centre, p = u - W * (f - centre), f, misses(design, f)
            miss = np.abs(signed * p - expected)
            if t == 1 and miss.dot(miss / (W + miss)) <= max(CLEAR * abs(to_beat - value), 1e-20 * value):
                break
        return RidgeFit(beta, value, solvers)
