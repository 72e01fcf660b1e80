"""How well coefficients meet the optimality conditions of the MTMK problem, or of a relative of it."""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from mtmk_verify.audit.rule import EPS
from mtmk_verify.solver.linear.design import Design
from mtmk_verify.solver.objective import shrink
from mtmk_verify.solver.problem import Problem


@dataclass(frozen=True)
class Reading:
    """β, read as the minimiser of Σ_i weight_i loss(y_i f_i) + Σ_m λ1 |Dβ_m| + λ2 |β_m| + λ3 |β_m|²."""

    right: Design  # of the true problem; orthogonal
    design: Design  # the same map, with this reading's y, weights, D² and groups
    lambdas: np.ndarray  # 3 x groups
    beta: np.ndarray
    slope: Callable[[np.ndarray], np.ndarray] = lambda margin: expit(-margin)  # −loss'
    offset: np.ndarray | float = 0.0  # added to f
    excused: np.ndarray | bool = False  # groups that need not be optimal

    @classmethod
    def of(cls, problem: Problem, lambdas: Sequence[float], alpha: Sequence[np.ndarray]) -> "Reading":
        design = problem.design(orthogonal=True)
        return cls(
            design, design, np.outer(lambdas, np.ones(design.n_kernels)), design.beta(problem.coef(alpha))
        )

    def altered(self, **parts: object) -> "Reading":
        design = copy(self.design)
        vars(design).update(parts)
        return replace(self, design=design)

    def times(self, *factors: float | np.ndarray) -> "Reading":
        return replace(self, lambdas=np.array([row * factor for row, factor in zip(self.lambdas, factors)]))

    def margins(self) -> np.ndarray:
        return self.design.y * (self.design.apply(self.beta) + self.offset)

    def pull(self) -> np.ndarray:
        """−∇loss(β)."""
        return self.design.adjoint(self.design.weight * self.design.y * self.slope(self.margins()))

    def curvature(self) -> np.ndarray:
        """For each group, a bound on the curvature of the logistic loss."""
        bound = np.full(self.design.n_kernels, 1e-150)
        heavier = np.mean(self.design.weight / self.right.weight)
        np.maximum.at(bound, self.design.kernel, self.right.spectrum * heavier / 4)
        return bound

    def misfit(self) -> float:
        """How far a proximal step on each group moves β, relative to the gradient; 0 at the minimiser."""
        d, pull, h = self.design, self.pull(), self.curvature()
        group, (a, b, c) = d.kernel, self.lambdas
        scaled = h[group] * self.beta
        z = scaled + pull
        if a.any():
            z = shrink(self.altered(spectrum=d.spectrum * a[group] ** 2).design, z, 1.0)
        kept = np.maximum(1 - b / np.maximum(d.norms(z), 1e-300), 0) / (1 + 2 * c / h)
        moves = np.where(self.excused, 0, d.norms(z * kept[group] - scaled))
        # A small β hardly moves under any large penalty, so the move must be small beside β too.
        size = np.clip(np.linalg.norm(scaled) / np.linalg.norm(pull), 1e-3, 1)
        lost = EPS * np.linalg.norm(scaled)  # a huge β absorbs any move
        return float((np.linalg.norm(moves) + lost) / np.linalg.norm(pull) / size)
