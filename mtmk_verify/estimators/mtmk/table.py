"""Features and labels by row, cut into the solver's tasks."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mtmk_verify.estimators.selection import Split
from mtmk_verify.solver.problem import Problem
from mtmk_verify.solver.solution import Solution

LEAST_THRESHOLD = 1e-3  # inputs that tell nothing would give 0


@dataclass(frozen=True)
class FeatureTable:
    """The solver gets one task for each named task and each column of signs."""

    features: Sequence[np.ndarray]  # for each kernel, (rows, rank); the first is the intercept's
    signs: np.ndarray  # (rows, columns) of ±1
    weights: np.ndarray  # (rows, columns); 0 for a label that does not count
    task: np.ndarray  # each row's named task, numbered from 0

    def _parts(self, rows: np.ndarray | None) -> list[np.ndarray | slice]:
        """The rows that count, for each named task. A slice stands for all, and spares a copy."""
        rows = np.arange(len(self.task)) if rows is None else rows
        rows = rows[self.weights[rows].any(axis=1)]
        if not self.task.any() and np.array_equal(rows, np.arange(len(self.task))):
            return [slice(None)]
        return [rows[self.task[rows] == task] for task in range(self.task.max() + 1)]

    def problem(self, rows: np.ndarray | None = None) -> Problem:
        """The problem on some rows, or on all."""
        blank = [np.zeros((1, table.shape[1])) for table in self.features], [1], [1.0]  # its solution is zero
        tasks = []
        for part in self._parts(rows):
            shared = [table[part] for table in self.features]
            for signs, weights in zip(self.signs[part].T, self.weights[part].T):
                tasks.append((shared, signs, weights) if weights.any() else blank)
        features, labels, shares = zip(*tasks)
        return Problem.from_features(features, labels, weights=shares)

    def coefficients(self, solution: Solution) -> list[np.ndarray]:
        """For each kernel, the coefficients of its features, of shape (named tasks, rank, columns)."""
        shape = -1, self.signs.shape[1]
        stacks = (np.array(by_task) for by_task in zip(*solution.coef))
        return [stack.reshape(*shape, stack.shape[1]).swapaxes(1, 2) for stack in stacks]

    def split(self, training: np.ndarray, held_out: np.ndarray) -> Split:
        parts = self._parts(held_out)
        features = [[table[part] for table in self.features] for part in parts]

        def predict(solution: Solution) -> list[np.ndarray]:
            by_task = zip(features, zip(*self.coefficients(solution)))
            return [np.ravel(sum(map(np.dot, tables, coefficients))) for tables, coefficients in by_task]

        labels, weights = ([each[part].ravel() for part in parts] for each in (self.signs, self.weights))
        return Split(self.problem(training), predict, labels, weights)

    def threshold(self) -> float:
        """The least λ2 at which free intercepts leave no use for any other kernel (at λ1 = 0)."""
        squares = np.zeros(len(self.features))
        for part in self._parts(None):
            signs, totals = self.signs[part], self.weights[part].sum(axis=0)
            shares = self.weights[part] / np.where(totals > 0, totals, 1)
            residuals = shares * (signs - (shares * signs).sum(axis=0)) / 2
            squares += [np.square(residuals.T @ table[part]).sum() for table in self.features]
        return max(float(np.sqrt(squares[1:].max())), LEAST_THRESHOLD)
