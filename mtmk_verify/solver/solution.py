"""What a solver returns."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from mtmk_verify.errors import InputError
from mtmk_verify.solver.certificate import Certificate, Point
from mtmk_verify.solver.linear.design import Design
from mtmk_verify.solver.objective import Penalty
from mtmk_verify.solver.problem import Problem, points


@dataclass(frozen=True, eq=False)
class Solution:
    problem: Problem = field(repr=False)
    penalty: Penalty
    converged: bool
    certificate: Certificate
    history: list[float] = field(repr=False)  # the relative gap at the start and after each iteration
    _design: Design = field(repr=False)
    _point: Point = field(repr=False)

    @cached_property
    def coef(self) -> list[list[np.ndarray]]:
        """`coef[t][m]`: the weights on the features of a problem made from features."""
        return self._design.weights(self._point.beta.copy())

    @cached_property
    def alpha(self) -> list[np.ndarray]:
        """`alpha[t]`, of shape (M, n_t), with f_mt = K_mt alpha[t][m]. Unused kernels are exactly zero."""
        alpha = [np.zeros((self.problem.n_kernels, n)) for n in self.problem.sizes]
        for t, task in enumerate(self.problem.design().tasks):
            for m in self.active:
                if task.ranks[m]:
                    alpha[t][m] = task.factors[m].alpha(self.coef[t][m])
        return alpha

    @property
    def fitted(self) -> list[np.ndarray]:
        """`fitted[t]`: f_t at the training points."""
        return [self._point.f[rows].copy() for rows in self._design.rows]

    @property
    def norms(self) -> np.ndarray:
        """The RKHS norm of each kernel's part, over all tasks."""
        return self._design.norms(self._point.beta)

    @cached_property
    def active(self) -> np.ndarray:
        """The indices of the kernels in use."""
        return np.flatnonzero(self._point.active)

    def predict(self, inputs: Any) -> list[np.ndarray]:
        """f_t at the new points `inputs[t]`, for a problem made from data."""
        problem, inputs = self.problem, points(inputs)
        if not problem.kernels:
            raise InputError("Only a problem made by Problem.from_data can predict on new points.")
        if (widths := [X.shape[1] for X in inputs]) != (known := [X.shape[1] for X in problem.inputs]):
            raise InputError(f"The tasks' inputs have {widths} columns, but were fitted with {known}.")
        values, sharing = [np.zeros(len(X)) for X in inputs], dict[tuple[int, int], list[int]]()
        for t, (new, old) in enumerate(zip(inputs, problem.inputs)):
            sharing.setdefault((id(new), id(old)), []).append(t)
        for tasks in sharing.values():
            new, old = inputs[tasks[0]], problem.inputs[tasks[0]]
            for m in self.active:
                alpha = np.array([self.alpha[t][m] for t in tasks]) / problem.scales[m]
                support = alpha.any(axis=0)
                for start in range(0, len(new) if support.any() else 0, 2048):
                    rows = slice(start, start + 2048)
                    for t, part in zip(
                        tasks, alpha[:, support] @ problem.kernels[m](new[rows], old[support]).T
                    ):
                        values[t][rows] += part
        return values
