"""What a solver returns."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from mtmk_verify.errors import InputError
from mtmk_verify.solver.certificate import Candidate, Certificate
from mtmk_verify.solver.linear.design import Design
from mtmk_verify.solver.linear.expansions import exact_features
from mtmk_verify.solver.objective import Penalty
from mtmk_verify.solver.problem import ByTask, Problem, points

BATCH = 2048  # new points whose kernel values are held at once


@dataclass(frozen=True, eq=False)
class Solution:
    """Coefficients, and the certificate of how good they are.

    Attributes:
        problem: The problem that was solved.
        penalty: Its penalty.
        converged: Whether the certificate's relative gap is within the tolerance.
        certificate: The objective, and a lower bound on the least objective.
        history: The relative gap at the start and after each iteration, before any allowance for rounding.
    """

    problem: Problem = field(repr=False)
    penalty: Penalty
    converged: bool
    certificate: Certificate
    history: list[float] = field(repr=False)
    _design: Design = field(repr=False)
    _point: Candidate = field(repr=False)
    _alpha: list[np.ndarray] = field(repr=False)  # of the Gram matrices, which the certificate needs

    @cached_property
    def coef(self) -> list[list[np.ndarray]]:
        """`coef[t][m]`: the weights on the features of a problem made from features."""
        return self._design.weights(self._point.beta.copy())

    @cached_property
    def alpha(self) -> list[np.ndarray]:
        """`alpha[t]`, of shape (M, n_t), with f_mt = K_mt alpha[t][m]. Unused kernels are exactly zero."""
        return self._design.alpha(self._point.beta, self._point.active, self._alpha, exact=True)

    @property
    def fitted(self) -> list[np.ndarray]:
        """`fitted[t]`: f_t at the training points."""
        return [self._point.f[rows].copy() for rows in self._design.rows]

    @property
    def norms(self) -> np.ndarray:
        """The RKHS norm of each kernel's part, over all tasks."""
        return self._point.norms.copy()

    @cached_property
    def active(self) -> np.ndarray:
        """The indices of the kernels in use."""
        return np.flatnonzero(self._point.active)

    def predict(self, inputs: ByTask) -> list[np.ndarray]:
        """Each task's f_t, the log odds of its larger label, for a problem made by `Problem.from_data`.

        Args:
            inputs: `inputs[t]` has one new point in each row, and the columns that task t was fitted with.
        """
        problem, inputs = self.problem, points(inputs)
        if not problem.kernels:
            raise InputError("Only a problem made by Problem.from_data can predict on new points.")
        if (widths := [X.shape[1] for X in inputs]) != (known := [X.shape[1] for X in problem.inputs]):
            raise InputError(f"The tasks' inputs have {widths} columns, but were fitted with {known}.")
        values, sharing = [np.zeros(len(X)) for X in inputs], dict[tuple[int, int], list[int]]()
        for t, (new, old) in enumerate(zip(inputs, problem.inputs)):
            sharing.setdefault((id(new), id(old)), []).append(t)
        for tasks in sharing.values():
            for start in range(0, len(new := inputs[tasks[0]]), BATCH):
                rows = slice(start, start + BATCH)
                for m in self.active:
                    for t, part in zip(tasks, self._part(m, tasks, new[rows])):
                        values[t][rows] += part
        return values

    def _part(self, m: int, tasks: list[int], new: np.ndarray) -> np.ndarray:
        """f_mt at new points, for tasks that were fitted on the same points."""
        kernel, scale, old = self.problem.kernels[m], self.problem.scales[m], self.problem.inputs[tasks[0]]
        if (features := exact_features(kernel, new, len(old))) is not None:
            return np.array([self.coef[t][m] for t in tasks]) @ features.T / scale**0.5
        alpha = np.array([self._alpha[t][m] for t in tasks]) / scale
        if not (support := alpha.any(axis=0)).any():
            return np.zeros((len(tasks), len(new)))
        return alpha[:, support] @ kernel(new, old[support]).T
